"""The `smoke` project's training stages, on two ranks that `compute.launcher` starts."""

import shutil
import socket

import pytest
import torch
import yaml
from safetensors.torch import load_file

from tests.support import run

pytestmark = [pytest.mark.xdist_group("smoke"), pytest.mark.slow]


@pytest.mark.parametrize(
    ("track", "model", "compared"),
    [("longform", "lora-crop", [".", "ema"]), ("qa", "tagged", ["."])],
)
def test_zero2_trains_the_papers_classes_as_one_process_does(
    project, tmp_path, track, model, compared
):
    copy = shutil.copytree(project / "outputs", tmp_path / "outputs").parent
    tree = yaml.safe_load((project / "params.yaml").read_text())
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    launcher = [
        "torchrun",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
    ]
    launcher += ["--log-dir=logs", "--redirects=1"]
    tree["compute"] |= {"launcher": launcher, "strategy": "zero2"}
    (copy / "params.yaml").write_text(yaml.safe_dump(tree))
    folder = f"outputs/smoke/{track}/models/{model}"
    shutil.rmtree(copy / folder)

    run("manyvoices", "stage", f"{track}_train", model, cwd=copy, env={"GLOO_SOCKET_IFNAME": "lo"})
    assert len(list(copy.glob("logs/*/*/*/stdout.log"))) == 2
    for part in compared:
        ours, alone = (
            load_file(root / folder / part / "model.safetensors") for root in (copy, project)
        )
        torch.testing.assert_close(ours, alone, atol=1e-5, rtol=0)
