"""The stages that use a GPU, on one. On a CPU, test_pipeline.py covers them."""

from pathlib import Path

import pytest
import torch

from manyvoices.core.params import ParamsFile
from manyvoices.stages import (
    check,
    clean,
    mcorec_decode,
    mcorec_score,
    mcorec_train,
    prepare,
    profiles,
    training_set,
)
from manyvoices.tracking.results import Result
from manyvoices.training.history import read_history
from tests.support import PROJECT, resolved, write_clips, write_split


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_smoke_trains_selects_and_decodes_on_a_gpu(tmp_path, monkeypatch):
    tree = resolved("smoke")
    tree["compute"] |= {"device": "cuda", "loader_workers": 2, "checkpoint_minutes": 0}
    tree["code"] = str(PROJECT / "src/manyvoices")
    track = tree["mcorec"]
    del track["sets"]["recordings"]["parts"]["meetings"]
    monkeypatch.chdir(tmp_path)
    Path("params.yaml").write_text(profiles.render(tree))
    params, datasets = ParamsFile(), track["datasets"]
    write_clips(Path(datasets["clips"]["path"]), 12)
    write_split(Path(datasets["train"]["path"]), [0, 1])
    write_split(Path(datasets["dev"]["path"]), [2, 3])

    check.run(params)
    for name in ("clips", "train", "dev"):
        prepare.run(params, "mcorec", name)
    for stage, section in ((clean, "cleaned"), (training_set, "sets")):
        for name in track[section]:
            stage.run(params, "mcorec", name)
    for kind in ("backbones", "lips", "tuned_lips", "fused", "tuned"):
        for name in track[kind]:
            torch.cuda.reset_peak_memory_stats()
            mcorec_train.run(params, kind, name)
            assert torch.cuda.max_memory_allocated() > torch.cuda.memory_allocated()
    mcorec_decode.run(params, "system2")
    mcorec_score.run(params, "system2")

    outputs = Path("outputs/smoke/mcorec")
    assert len(read_history(outputs / "models/system2")[-1].curves["selection_error"]) == 2
    assert len(Result.read(outputs / "results/system2").rows) == 8
