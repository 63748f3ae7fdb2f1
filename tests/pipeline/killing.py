"""`dvc repro`, ended by kill -9 of all its processes."""

import os
import signal
import subprocess
import time
from contextlib import suppress

import psutil

from tests.support import environment

STARTED = "Running stage '"


def killed_repro(project, is_time, *targets):
    """Returns the output, and whether the kill came before the end. `is_time` gets the output."""
    log = project.with_name("repro.log")
    with log.open("w") as file:
        dvc = subprocess.Popen(
            ["dvc", "repro", *targets],
            cwd=project,
            env=environment({"PYTHONUNBUFFERED": "1"}),
            stdout=file,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    while dvc.poll() is None and not is_time(log.read_text()):
        time.sleep(0.01)
    if dvc.poll() is None:
        children = psutil.Process(dvc.pid).children(recursive=True)
        os.killpg(dvc.pid, signal.SIGKILL)
        for child in children:  # a scheduler also ends those in sessions of their own
            with suppress(psutil.NoSuchProcess):
                child.kill()
    assert dvc.wait() in (0, -signal.SIGKILL), log.read_text()
    return log.read_text(), dvc.returncode != 0


def after(stages, seconds):
    """`seconds` after so many stages have started."""
    deadline = []

    def is_time(output):
        if not deadline and output.count(STARTED) >= stages:
            deadline.append(time.monotonic() + seconds)
        return bool(deadline) and time.monotonic() >= deadline[0]

    return is_time


def on_new_checkpoint(project):
    def checkpoints():
        with suppress(FileNotFoundError):
            return set(project.glob("outputs/*/*/resume/*/*/checkpoint.pt"))
        return set()

    before = checkpoints()
    return lambda _: bool(checkpoints() - before)
