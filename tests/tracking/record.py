"""Ways to drive the stage in staged.py, and to look at what it leaves."""

import os
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from manyvoices.quality.lineage import Lineage
from manyvoices.scoring.intervals import Estimate
from manyvoices.tracking import live
from manyvoices.tracking.journals import Journal, journal_files
from manyvoices.tracking.results import Result
from manyvoices.tracking.runs import Extras, mend_interrupted, record_run
from manyvoices.tracking.store import experiment_id
from tests.tracking import staged


def result(name, **changes):
    fields = {
        "track": "qa",
        "ablation": name,
        "control": False,
        "split": "dev",
        "split_digest": "d" * 32,
        "normaliser": "none",
        "metrics": {"accuracy": Estimate(0.5, 0.4, 0.6)},
        "rows": [{"recording": "one", "accuracy": 0.5}],
        "settings": {"model": "tuned"},
    }
    return Result(**fields | changes)


def record(client, history, *names):
    """What a record stage does, for ablations that share one model."""
    mend_interrupted(client, "qa")
    live.catch_up(client)
    journals = {one.phase: one for one in map(Journal.read, journal_files()) if one.phase}
    extras = Extras(journals=journals)
    run_ids = [
        record_run(client, result(n), history, Lineage(), {}, Path("no"), extras) for n in names
    ]
    live.fold(client, journals.values())
    return run_ids


def runs(client):
    return client.search_runs([experiment_id(client, "qa")], order_by=["start_time"])


def table(client):
    return [(run.info.run_name, run.info.status) for run in runs(client)]


def curve(client, run_id, name="tune/loss"):
    return sorted((point.step, point.value) for point in client.get_metric_history(run_id, name))


@contextmanager
def training(rate=0.1, follow_seconds=1000):
    """The stage in a process group of its own, halfway through. It is killed afterwards."""
    command = [sys.executable, staged.__file__, str(rate), str(follow_seconds)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as stage:
        try:
            assert stage.stdout.readline() == b"halfway\n"
            yield stage
        finally:
            with suppress(ProcessLookupError):
                os.killpg(stage.pid, signal.SIGKILL)


def eventually(look):
    for _ in range(600):
        if found := look():
            return found
        time.sleep(0.3)
    pytest.fail("It never happened.")
