"""The `smoke` project's stages on two ranks, against one process."""

import contextlib

import numpy as np
import pytest
import torch
from safetensors.torch import load_file

from manyvoices.training.history import read_history
from tests.pipeline import ranked
from tests.pipeline.ranked import OUT, SHARDED, TRAINING
from tests.training.launching import torchrun

pytestmark = [pytest.mark.xdist_group("smoke"), pytest.mark.slow]


@pytest.fixture(scope="module")
def runs(project, tmp_path_factory):
    """A folder with each way's outputs."""
    folder = ranked.copy_of(project, tmp_path_factory.mktemp("ranks"))
    notes = torchrun(ranked.__file__, cwd=folder).stderr
    assert notes.count("are done already") == len(SHARDED)
    assert not list((folder / OUT).glob("*/resume/*"))
    threads = torch.get_num_threads()
    torch.set_num_threads(1)  # as each rank has, since rounding depends on it
    with contextlib.chdir(folder):
        ranked.run_all(TRAINING | SHARDED, "alone")
    torch.set_num_threads(threads)
    return folder


def files(path):
    found = [path] if path.is_file() else [file for file in path.rglob("*") if file.is_file()]
    return {file.relative_to(path): file for file in found}


@pytest.mark.parametrize("strategy", ["ddp", "zero2"])
@pytest.mark.parametrize("model", TRAINING)
def test_two_ranks_train_as_one_process_does(runs, model, strategy):
    ours, alone = files(runs / strategy / model), files(runs / "alone" / model)
    assert ours.keys() == alone.keys()
    for name, file in alone.items():
        if file.suffix == ".safetensors":
            torch.testing.assert_close(load_file(ours[name]), load_file(file), atol=1e-5, rtol=0)
        elif file.name == "history.json":
            mine, theirs = (read_history(one.parent)[-1] for one in (ours[name], file))
            assert mine.settings == theirs.settings
            for curve, points in theirs.curves.items():
                np.testing.assert_allclose(mine.curves[curve], points, rtol=1e-4)
        else:
            assert ours[name].read_bytes() == file.read_bytes()


@pytest.mark.parametrize("way", ["sharded", "resumed"])
@pytest.mark.parametrize("output", SHARDED)
def test_two_ranks_write_one_processs_bytes(runs, output, way):
    ours, alone = (
        {name: file.read_bytes() for name, file in files(runs / one / output).items()}
        for one in (way, "alone")
    )
    assert alone
    assert ours == alone
