import json
import shutil
import sys
from pathlib import Path

import pytest
import torch
import yaml
from safetensors.torch import load_file, save_file

from manyvoices.core.errors import InputError
from manyvoices.core.params import ParamsFile, checked
from manyvoices.longform import checkpoint
from manyvoices.longform.backbones.vibevoice import write_random
from manyvoices.longform.model_folder import copy_model, pin, read_model
from manyvoices.longform.model_params import BackboneParams
from manyvoices.media.encode import write_wav
from manyvoices.quality.lineage import Lineage
from manyvoices.simulation.sets import PartParams, SetParams, write_set
from manyvoices.stages import longform_base, longform_train
from manyvoices.training.history import read_history
from manyvoices.training.params import LoraParams
from tests import support
from tests.longform.vibevoice.material import CLIPS, tone

CPU, LORA = torch.device("cpu"), LoraParams(rank=2, alpha=8, dropout=0.1)
PARAMS = """
out: out
seed: 1
compute: {device: cpu}
longform:
  backbones:
    base: {kind: vibevoice, random: {num_hidden_layers: 1, max_position_embeddings: 300}}
    local: {kind: vibevoice, source: published}
  models:
    tuned: {backbone: base, set: train, schedule: short, crop: true,
            token_budget: 170, gradient_checkpointing: true}
  lora: {rank: 2, alpha: 8, dropout: 0.1}
  schedules:
    short: {steps: 3, batch_size: 1, global_batch: 2, rates: {lora: 0.03},
            warmup_steps: 1, decay: linear, ema_decay: 0.5}
  optimiser: {betas: [0.9, 0.99], weight_decay: 0, clip_norm: 1, precision: bf16-mixed}
"""


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("params.yaml").write_text(PARAMS)


@pytest.fixture
def adapted():
    """The logits of a model on a local base, which is saved in `model`."""
    write_random(Path("published"), {}, 0)
    backbone = checkpoint.load("published", CPU, "float32")
    for weight in torch.nn.ModuleList(checkpoint.adapt(backbone, LORA)).eval().parameters():
        torch.nn.init.normal_(weight, std=0.1)
    base = pin(BackboneParams(kind="vibevoice", source="published"), 0)
    checkpoint.save(Path("model"), backbone, base, LORA)
    return logits_of(backbone)


def logits_of(backbone):
    return backbone.model(torch.arange(20)[None]).logits


def distance(backbone, logits):
    return (logits_of(backbone) - logits).norm() / logits.norm()


def loss_of(backbone):
    return backbone.loss(backbone.collate(CLIPS[:1])).item()


def has_adapters(backbone):
    return any("lora" in name for name, _ in backbone.model.named_parameters())


def test_the_stages_train_average_and_record():
    write_wav(Path("corpus/French/1.wav"), tone(300, 6))
    Path("corpus/French/1.txt").write_text("1\t2\tO2\tOui.\n4\t5\tO1\tNon.\n")
    support.prepared(Path("out/mlcslm/data/train"), Path("corpus"), reader="mlcslm")
    parts = SetParams(parts={"all": PartParams(datasets=["train"])})
    write_set(Path("out/mlcslm/sets/train"), parts, Path("out/mlcslm/data"), 1)
    Path("out/code").mkdir()
    Path("out/code/longform_train").touch()

    longform_base.run(ParamsFile(), "base")
    longform_train.run(ParamsFile(), "tuned")

    base, tuned, ema = (Path("out/longform/models", n) for n in ("base", "tuned", "tuned/ema"))
    backbones = [checkpoint.load(folder, CPU, "float32") for folder in (base, ema, tuned)]
    losses = list(map(loss_of, backbones))
    assert losses[0] > losses[1] > losses[2]
    assert len(backbones[1].decode(CLIPS[:2])) == 2
    assert all("lora" in name for name in load_file(ema / "model.safetensors"))
    lineage = Lineage.read(ema)
    assert (list(lineage.datasets), lineage.external) == (["train"], [str(read_model(base).base)])
    assert read_history(tuned)[-1].settings["examples"]["split"] == {"French_1": 2}


def test_the_adapter_is_merged_only_in_float32(adapted):
    exact, rounded = (checkpoint.load("model", CPU, kind) for kind in ("float32", "bfloat16"))
    assert (has_adapters(exact), has_adapters(rounded)) == (False, True)
    assert distance(exact, adapted) < 1e-5
    assert distance(rounded, adapted) < 0.03
    assert distance(checkpoint.load("published", CPU, "float32"), adapted) > 0.3
    assert len(rounded.decode(CLIPS[:2])) == 2


def test_a_copy_takes_its_local_base_along(adapted):
    copy_model(Path("model"), Path("bundle"))
    shutil.rmtree("published")
    assert distance(checkpoint.load("bundle", CPU, "float32"), adapted) < 1e-5
    with pytest.raises(InputError, match=r"no model\.safetensors in published"):
        checkpoint.load("model", CPU, "float32")


def test_a_base_that_has_changed_is_refused(adapted):
    write_random(Path("published"), {}, 1)
    with pytest.raises(InputError, match=r"model was made from published.*have changed"):
        checkpoint.load("model", CPU, "float32")


def test_a_later_format_is_refused(adapted):
    Path("model/model.json").write_text('{"format": 2}')
    with pytest.raises(InputError, match="format 2"):
        checkpoint.load("model", CPU, "float32")


def test_a_checkpoint_that_lacks_weights_or_is_of_another_kind_is_refused(adapted):
    weights = load_file("published/model.safetensors")
    del weights[next(name for name in weights if "lm_head" in name)]
    save_file(weights, "published/model.safetensors")
    with pytest.raises(InputError, match=r"lacks weights of .*: lm_head"):
        checkpoint.load("published", CPU, "float32")
    with pytest.raises(InputError, match="vibevoice model, not whisper"):
        pin(BackboneParams(kind="whisper", source="published"), 0)
    Path("published/config.json").write_text(json.dumps({"model_type": "bert"}))
    with pytest.raises(InputError, match="is a bert model"):
        checkpoint.load("published", CPU, "float32")


def test_pinning_a_published_base_needs_no_torch(adapted):
    script = (
        "import sys; from manyvoices.core.params import ParamsFile;"
        "from manyvoices.stages.longform_base import run;"
        "run(ParamsFile(), 'local'); assert 'torch' not in sys.modules"
    )
    support.run(sys.executable, "-c", script)
    assert read_model(Path("out/longform/models/local")).base == read_model(Path("model")).base


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ("{kind: vibe, source: x}", "the kinds are vibevoice, whisper"),
        ("{kind: vibevoice}", "either a source or a random shape"),
        ("{kind: vibevoice, random: {width: 8}}", "has no size width"),
    ],
)
def test_a_misdescribed_backbone_is_named(params, cause):
    with pytest.raises(InputError, match=cause):
        pin(checked(yaml.safe_load(params), BackboneParams, "params.yaml"), 0)
