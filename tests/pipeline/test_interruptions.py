"""One training stage of the `smoke` project under real DVC, killed and pre-empted."""

import shutil
import signal
import sys
from contextlib import suppress
from pathlib import Path

import psutil
import pytest
import torch
import yaml
from safetensors.torch import load_file

from tests.pipeline.ranked import OUT
from tests.support import PROJECT, run
from tests.tracking.server import free_port
from tests.training.launching import has_ended, started, wait_for

pytestmark = [
    pytest.mark.xdist_group("smoke"),
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="signals and /proc"),
]

MODEL, STATE = OUT / "longform/models/lora-crop", OUT / "longform/resume/lora-crop"
TRAIN = "manyvoices stage longform_train lora-crop"
# Each node is a process here. A signal to the step reaches all of its processes.
SLURM = {
    "srun": """
        while [[ $1 == --* ]]; do shift; done
        for node in 0 1; do SLURM_NODEID=$node "$@" & nodes+=($!); done
        echo $$ >step
        wait ${nodes[0]}; first=$?; wait ${nodes[1]} && exit $first""",
    "scancel": """
        below() { for pid in $(cat /proc/$1/task/*/children); do echo $pid; below $pid; done; }
        kill -${1#--signal=} $(below $(cat step))""",
    "scontrol": """
        case "$1 $2" in
            "show hostnames") printf '127.0.0.1\\n127.0.0.1\\n' ;;
            "show job") echo "JobId=7 PreemptTime=None" ;;
            "requeue 7") touch requeued ;;
        esac""",
}


def one_stage(project, folder, commands, **compute):
    shutil.copytree(project / OUT, folder / OUT)
    shutil.rmtree(folder / MODEL)
    tree = yaml.safe_load((project / "params.yaml").read_text())
    tree["compute"] |= {"loader_workers": 1, **compute}
    (folder / "params.yaml").write_text(yaml.safe_dump(tree))
    stage = {"cmd": commands, "params": ["seed"], "outs": [str(MODEL)]}
    (folder / "dvc.yaml").write_text(yaml.safe_dump({"stages": {"train": stage}}))
    (folder / ".dvc").mkdir()
    (folder / ".dvc/config").write_text("[core]\nno_scm = true\nanalytics = false\n")
    return folder


def test_a_killed_stage_leaves_no_orphan_and_goes_on_to_the_same_bits(project, tmp_path):
    # The second command fails as if DVC were killed between the output and its record.
    copy = one_stage(project, tmp_path, [TRAIN, "test -e recorded"], checkpoint_minutes=0)
    with started("dvc", "repro", cwd=copy) as dvc:
        wait_for(lambda: list((copy / STATE).glob("*/checkpoint.pt")), dvc)
        family = dvc.children(recursive=True)
        assert len(family) >= 2  # the stage and its loader
        dvc.kill()
        wait_for(lambda: all(map(has_ended, family)))
    assert not (copy / MODEL).exists()

    assert "Continuing lora-crop" in run("dvc", "repro", cwd=copy, check=False).stderr
    (copy / "recorded").touch()
    assert "trained to its end already" in run("dvc", "repro", cwd=copy).stderr
    for file in ("model.safetensors", "ema/model.safetensors", "history.json"):
        assert (copy / MODEL / file).read_bytes() == (project / MODEL / file).read_bytes()

    run("manyvoices", "stage", "check", cwd=copy, check=False)
    assert not (copy / STATE).exists()


def job(folder, restarts=0):
    (folder / "bin").mkdir(exist_ok=True)
    for name, script in SLURM.items():
        (folder / "bin" / name).write_text(f"#!/bin/bash{script}\n")
        (folder / "bin" / name).chmod(0o755)
    slurm = {"JOB_ID": 7, "JOB_NODELIST": "n[1-2]", "JOB_NUM_NODES": 2, "CPUS_PER_TASK": 1}
    env = {f"SLURM_{key}": str(x) for key, x in (slurm | {"RESTART_COUNT": restarts}).items()}
    env |= {"PATH": str(folder / "bin"), "MASTER_PORT": str(free_port())}
    return started("bash", PROJECT / "pipelines/slurm.sbatch", cwd=folder, env=env)


def ranks_training(batch):
    """A rank handles SIGUSR1 only while it trains."""
    ranks = set()
    for process in batch.children(recursive=True):
        with suppress(psutil.Error, OSError):
            status = Path(f"/proc/{process.pid}/status").read_text()
            if int(status.partition("SigCgt:")[2].split()[0], 16) >> (signal.SIGUSR1 - 1) & 1:
                ranks.add(process.environ().get("RANK"))
    return ranks - {None}


def test_a_slurm_job_on_two_nodes_saves_when_told_to_stop_and_is_requeued(project, tmp_path):
    copy = one_stage(project, tmp_path, TRAIN, checkpoint_minutes=60, strategy="zero2")
    with job(copy) as batch:
        wait_for(lambda: ranks_training(batch) == {"0", "1"}, batch)
        batch.send_signal(signal.SIGUSR1)
        batch.wait()
    assert (copy / "log").read_text().count("Stopped by a signal, and saved after step") == 2
    (copy / "requeued").unlink()

    (copy / "dvc.lock").write_text("schema: '2.0'\nstages:\n  train:\n    cm")
    with job(copy, restarts=1) as batch:
        assert batch.wait() == 0, (copy / "log").read_text()
    assert "Continuing lora-crop" in (copy / "log").read_text()
    assert not (copy / "requeued").exists()
    for file in ("model.safetensors", "ema/model.safetensors"):
        ours, alone = (load_file(root / MODEL / file) for root in (copy, project))
        torch.testing.assert_close(ours, alone, atol=1e-5, rtol=0)


def test_a_slurm_job_whose_stage_fails_is_not_requeued(project, tmp_path):
    with job(one_stage(project, tmp_path, "false")) as batch:
        assert batch.wait() != 0
    assert "failed to reproduce 'train'" in (tmp_path / "log").read_text()
    assert not (tmp_path / "requeued").exists()
