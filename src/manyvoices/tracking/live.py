"""A run for each journal. Any process may send one, as often as it likes."""

import textwrap
from collections.abc import Iterable
from pathlib import Path

from mlflow import MlflowClient
from mlflow.entities import Run, ViewType

from manyvoices.tracking.entries import DESCRIPTION_TAG, log_entries
from manyvoices.tracking.journals import Journal, is_settled, journal_files, journal_folder
from manyvoices.tracking.store import alone_in, experiment_id

CONTENT_TAG = "manyvoices.content"  # marks a whole run of an ablation
JOURNAL_TAG = "manyvoices.journal"
SENT_TAG = "manyvoices.sent"  # the journal's size, and its number of points, when it was last sent
NOTES = {
    "RUNNING": "Training. Its ablation's run will hold these curves.",
    "FINISHED": "Trained, and not yet part of a scored ablation.",
    "KILLED": "Stopped before its end. `dvc repro` goes on in this run, if nothing has changed.",
}


def catch_up(client: MlflowClient) -> None:
    """Send every journal that the store still lacks, and close the runs of killed stages."""
    for path in journal_files():
        send(client, path)


def send(client: MlflowClient, path: Path) -> None:
    with alone_in(journal_folder()):
        if not is_settled(path) and (journal := Journal.read(path)).track:
            _send(client, journal)


def fold(client: MlflowClient, journals: Iterable[Journal]) -> None:
    """Drop the live runs of trainings that ablations' runs now hold."""
    with alone_in(journal_folder()):
        for journal in journals:
            if not is_settled(journal.path):
                _drop(client, journal)


def _drop(client: MlflowClient, journal: Journal) -> None:
    run = live_run(client, journal.track, journal.id)
    if run and run.info.lifecycle_stage == "active" and CONTENT_TAG not in run.data.tags:
        client.set_terminated(run.info.run_id, "FINISHED", journal.time)
        client.delete_run(run.info.run_id)
    journal.settle()


def _send(client: MlflowClient, journal: Journal) -> None:
    if journal.status == "FINISHED" and not journal.phase:
        _drop(client, journal)
        return
    run = live_run(client, journal.track, journal.id)
    if run is None:
        if not journal.followed and journal.status in ("RUNNING", "FINISHED"):
            return  # it is brief, and its ablation's run will hold it
        tags = {**journal.tags, JOURNAL_TAG: journal.id}
        experiment = experiment_id(client, journal.track)
        run = client.create_run(experiment, journal.started, tags, journal.name)
    if CONTENT_TAG not in run.data.tags:
        _update(client, run, journal)
    if journal.status in ("FAILED", "KILLED"):
        journal.settle()


def live_run(client: MlflowClient, track: str, journal_id: str) -> Run | None:
    """Deleted ones too, so that they stay deleted."""
    query = f"tags.`{JOURNAL_TAG}` = '{journal_id}'"
    return next(iter(client.search_runs([experiment_id(client, track)], query, ViewType.ALL)), None)


def predecessor(client: MlflowClient, journal: Journal) -> Run | None:
    return live_run(client, journal.track, journal.follows) if journal.follows else None


def link_to(run: Run) -> str:
    return f"#/experiments/{run.info.experiment_id}/runs/{run.info.run_id}"


def _update(client: MlflowClient, run: Run, journal: Journal) -> None:
    run_id, deleted = run.info.run_id, run.info.lifecycle_stage != "active"
    size, count = map(int, run.data.tags.get(SENT_TAG, "0 0").split())
    if size == journal.size and (deleted or run.info.status == journal.status):
        return
    if deleted:
        client.restore_run(run_id)
    params = None if size else journal.params
    log_entries(client, run_id, params=params, points=journal.points[count:])
    if not size or run.info.status != journal.status or journal.status == "FAILED":
        _describe(client, run, journal)
        if journal.status == "RUNNING":
            client.update_run(run_id, "RUNNING")
        else:
            client.set_terminated(run_id, journal.status, journal.time)
    client.set_tag(run_id, SENT_TAG, f"{journal.size} {len(journal.points)}")


def _describe(client: MlflowClient, run: Run, journal: Journal) -> None:
    tags, notes = dict(journal.tags), []
    if journal.error:
        client.log_text(run.info.run_id, journal.traceback, "error.txt")
    if journal.status == "FAILED":
        tags["error"] = journal.error
        indent = " " * 4  # a code block, in which Markdown stays text
        notes += [textwrap.fill(journal.error, 84, initial_indent=indent, subsequent_indent=indent)]
    else:
        if journal.error:
            tags["earlier_error"] = journal.error
        if "error" in run.data.tags:
            client.delete_tag(run.info.run_id, "error")
        notes += [NOTES[journal.status]]
    if earlier := predecessor(client, journal):
        tags["follows"] = earlier.info.run_id
        notes += [f"Follows [an unfinished attempt]({link_to(earlier)})."]
    log_entries(client, run.info.run_id, tags={**tags, DESCRIPTION_TAG: "\n\n".join(notes)})
