"""One MLflow run for each ablation, made from stage outputs and only if it is not there yet."""

import json
import socket
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, InputTag, Run

from manyvoices.core.files import digest_of
from manyvoices.core.project import project_root
from manyvoices.quality.lineage import Lineage
from manyvoices.scoring.intervals import Estimate
from manyvoices.tracking.entries import DESCRIPTION_TAG, flattened, key_for, log_entries
from manyvoices.tracking.journals import SYSTEM, Journal, Point, journal_folder
from manyvoices.tracking.live import CONTENT_TAG, JOURNAL_TAG, link_to, live_run, predecessor
from manyvoices.tracking.origin import origin_tags
from manyvoices.tracking.redaction import redacted
from manyvoices.tracking.results import Result
from manyvoices.tracking.store import alone_in, experiment_id
from manyvoices.training.history import Phase

WRITER_TAG = "manyvoices.writer"
TABLE = "scores_by_recording.json"
KEPT_SAMPLES = 100  # of each system metric of each phase, when it is copied from a live run


@dataclass(frozen=True)
class Extras:
    """What a run shows besides, where the project has it. None of it makes a new run."""

    dvc_hashes: Mapping[str, str] = field(default_factory=dict)  # by dataset
    counts: Mapping[str, float] = field(default_factory=dict)
    journals: Mapping[str, Journal] = field(default_factory=dict)  # by the digest of their phase


def record_run(
    client: MlflowClient,
    result: Result,
    history: Sequence[Phase],
    lineage: Lineage,
    tags: Mapping[str, str],
    artifacts: Path,
    extras: Extras | None = None,
) -> str:
    """The id of the run that holds exactly this outcome. `artifacts` need not exist.

    The live run of the model's last phase becomes that run, unless another ablation has taken it.
    """
    extras, experiment = extras or Extras(), experiment_id(client, result.track)
    content = digest_of([result, history, lineage.datasets, tags])
    with alone_in(journal_folder()):
        if found := client.search_runs([experiment], f"tags.`{CONTENT_TAG}` = '{content}'"):
            return str(found[0].info.run_id)

        journals = {p.name: one for p in history if (one := extras.journals.get(digest_of(p)))}
        last = journals.get(history[-1].name) if history else None
        run = _adopted(client, last) or client.create_run(
            experiment, tags={WRITER_TAG: _writer()}, run_name=result.ablation
        )
        run_id = str(run.info.run_id)
        held = history[-1].name if JOURNAL_TAG in run.data.tags else None
        points = [
            *_scores(result, extras.counts, run.info.start_time),
            *_curves(history, journals, held, run.info.start_time),
        ]
        settings = {key: value for key, value in result.settings.items() if key != "funnel"}
        params = flattened(settings | {phase.name: phase.settings for phase in history})
        log_entries(
            client,
            run_id,
            params={k: redacted(text) for k, text in params if key_for(k) not in run.data.params},
            tags={**tags, **_tags(client, result, journals)},
            points=points,
        )
        client.log_inputs(run_id, list(_inputs(result, lineage, extras.dvc_hashes)))
        _log_table(client, run_id, result.rows)
        if artifacts.is_dir():
            client.log_artifacts(run_id, str(artifacts))
        client.update_run(run_id, name=result.ablation)
        client.set_tag(run_id, CONTENT_TAG, content)
        client.set_terminated(run_id)
    return run_id


def mend_interrupted(client: MlflowClient, track: str) -> None:
    """Close the runs that a kill left open, and delete those that it left half-written here."""
    with alone_in(journal_folder()):
        for run in client.search_runs([experiment_id(client, track)], "status != 'FINISHED'"):
            tags, run_id = run.data.tags, run.info.run_id
            if CONTENT_TAG in tags:
                if run.info.status == "RUNNING":  # 0.2.0 named no writer, and set that tag first
                    client.set_terminated(run_id, "FINISHED" if WRITER_TAG in tags else "KILLED")
            elif tags.get(WRITER_TAG) == _writer():
                client.set_terminated(run_id, "KILLED")
                client.delete_run(run_id)


def with_interval(name: str, found: Estimate) -> list[tuple[str, float]]:
    figures = {name: found.value, f"{name}_low": found.low, f"{name}_high": found.high}
    return [(key, value) for key, value in figures.items() if value is not None]


def _writer() -> str:
    return digest_of([socket.gethostname(), project_root()])


def _adopted(client: MlflowClient, journal: Journal | None) -> Run | None:
    run = live_run(client, journal.track, journal.id) if journal else None
    if run is None or run.info.lifecycle_stage != "active" or WRITER_TAG in run.data.tags:
        return None
    client.update_run(run.info.run_id, "RUNNING")
    client.set_tag(run.info.run_id, WRITER_TAG, _writer())
    return run


def _tags(client: MlflowClient, result: Result, journals: Mapping[str, Journal]) -> dict[str, str]:
    earlier = [run for one in journals.values() if (run := predecessor(client, one))]
    notes = [f"Follows [an unfinished attempt]({link_to(run)})." for run in earlier]
    return {
        **origin_tags(),
        **({"follows": earlier[-1].info.run_id} if earlier else {}),
        **({"subset": str(result.subset)} if result.subset else {}),
        "split": result.split,
        "normaliser": result.normaliser,
        "control": str(result.control).lower(),
        DESCRIPTION_TAG: " ".join([f"Scored on {result.split}.", *notes]),
    }


def _scores(result: Result, counts: Mapping[str, float], time: int) -> Iterator[Point]:
    for name, found in result.metrics.items():
        yield from (Point(key, 0, value, time) for key, value in with_interval(name, found))
    yield from (Point(name, 0, value, time) for name, value in counts.items())


def _curves(
    history: Sequence[Phase], journals: Mapping[str, Journal], held: str | None, time: int
) -> Iterator[Point]:
    """`held` names the phase whose journal is in the run already."""
    for phase in history:
        noted = journals[phase.name].points if phase.name in journals else []
        times = {(point.name, point.step): point.time for point in noted}
        for curve, values in phase.curves.items():
            name = f"{phase.name}/{curve}"
            for step, value in values:
                if phase.name != held or (name, step) not in times:
                    yield Point(name, step, value, times.get((name, step), time))
        if phase.name != held:
            prefix = SYSTEM if phase is history[-1] else f"{SYSTEM}{phase.name}/"
            yield from (p._replace(name=p.name.replace(SYSTEM, prefix)) for p in _samples(noted))


def _samples(points: Sequence[Point]) -> list[Point]:
    samples = [point for point in points if point.name.startswith(SYSTEM)]
    steps = sorted({point.step for point in samples})
    kept = set(steps[:: -(-len(steps) // KEPT_SAMPLES) or 1])
    return [point for point in samples if point.step in kept]


def _inputs(result: Result, lineage: Lineage, hashes: Mapping[str, str]) -> Iterator[DatasetInput]:
    used = [(name, digest, "training") for name, digest in lineage.datasets.items()]
    for name, digest, context in (*used, (result.split, result.split_digest, "evaluation")):
        digests = {"digest": digest} | ({"dvc_md5": hashes[name]} if name in hashes else {})
        source = json.dumps({"uri": name, **digests})
        tags = [InputTag(*tag) for tag in {"mlflow.data.context": context, **digests}.items()]
        yield DatasetInput(Dataset(name, hashes.get(name, digest), "local", source), tags)


def _log_table(client: MlflowClient, run_id: str, rows: Sequence[Mapping[str, Any]]) -> None:
    """As `log_table` writes it, which would import pandas and round the figures."""
    columns = list(dict.fromkeys(name for row in rows for name in row))
    table = {"columns": columns, "data": [[row.get(name) for name in columns] for row in rows]}
    client.log_text(run_id, json.dumps(table), TABLE)
    client.set_tag(run_id, "mlflow.loggedArtifacts", json.dumps([{"path": TABLE, "type": "table"}]))
