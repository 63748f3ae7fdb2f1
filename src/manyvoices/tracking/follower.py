"""The process that sends one stage's journal to MLflow, so that an outage holds up nothing else."""

import os
import select
import signal
import subprocess
import sys
import time
from pathlib import Path

from manyvoices.core.project import project_root
from manyvoices.tracking.journals import Journal
from manyvoices.tracking.store import ANSWER_SECONDS, connect

SEND_SECONDS = 5


def start_follower(path: Path) -> "subprocess.Popen[bytes]":
    """It shares the stage's process group, and otherwise ends soon after the stage does."""
    settings = {
        "DVC_ROOT": str(project_root()),
        "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "0",
        "MLFLOW_HTTP_REQUEST_TIMEOUT": str(ANSWER_SECONDS),
    }
    return subprocess.Popen(
        [sys.executable, "-m", "manyvoices.tracking.follower", path],
        cwd=project_root(),  # a temporary workspace may be gone first
        env=os.environ | settings,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
    )


def follow(path: Path) -> None:
    from manyvoices.tracking.live import catch_up, send

    client = None
    while True:
        running = Journal.read(path).status == "RUNNING"
        try:
            if client is None:
                catch_up(client := connect())
            else:
                send(client, path)
        except Exception:  # whatever is wrong with the store, a later attempt sends the same
            client = None
        if not running:
            return
        if select.select([sys.stdin], [], [], SEND_SECONDS)[0]:  # the stage closes it as it ends
            time.sleep(0.2)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # it stays to note that Ctrl-C stopped the stage
    follow(Path(sys.argv[1]))
    os._exit(0)  # tidying up MLflow's imports would take most of a second
