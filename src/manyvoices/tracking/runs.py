"""One MLflow run for each ablation, made from stage outputs and only if it is not there yet."""

import json
import os
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from mlflow import MlflowClient
from mlflow.entities import Dataset, DatasetInput, InputTag, Metric, Param

from manyvoices.core.files import digest_of
from manyvoices.quality.lineage import Lineage
from manyvoices.tracking.results import Result
from manyvoices.tracking.store import experiment_id
from manyvoices.training.history import Phase

CONTENT_TAG = "manyvoices.content"


def record_run(
    client: MlflowClient,
    result: Result,
    history: Sequence[Phase],
    lineage: Lineage,
    tags: Mapping[str, str],
    artifacts: Path,
) -> str:
    """The id of the run that holds exactly this outcome. `artifacts` need not exist."""
    experiment = experiment_id(client, result.track)
    content = digest_of([result, history, lineage.datasets, tags])
    for run in client.search_runs([experiment], f"tags.`{CONTENT_TAG}` = '{content}'"):
        if run.info.status == "FINISHED":
            return str(run.info.run_id)
        client.delete_run(run.info.run_id)  # left half-written by an interruption

    tags = {
        **tags,
        **_origin(),
        CONTENT_TAG: content,
        "split": result.split,
        "normaliser": result.normaliser,
        "control": str(result.control).lower(),
    }
    run_id = str(client.create_run(experiment, tags=tags, run_name=result.ablation).info.run_id)
    settings = result.settings | {phase.name: phase.settings for phase in history}
    params = [Param(key, value) for key, value in _flattened(settings)]
    client.log_batch(run_id, list(_metrics(result, history)), params)
    inputs = [_input(name, digest, "training") for name, digest in lineage.datasets.items()]
    client.log_inputs(run_id, [*inputs, _input(result.split, result.split_digest, "evaluation")])
    columns = {name: [row[name] for row in result.rows] for name in result.rows[0]}
    client.log_table(run_id, columns, "scores_by_recording.json")
    if artifacts.is_dir():
        client.log_artifacts(run_id, str(artifacts))
    client.set_terminated(run_id)
    return run_id


def _metrics(result: Result, history: Sequence[Phase]) -> Iterator[Metric]:
    now = int(time.time() * 1000)
    for name, found in result.metrics.items():
        for suffix, value in (("", found.value), ("_low", found.low), ("_high", found.high)):
            if value is not None:
                yield Metric(name + suffix, value, now, 0)
    for phase in history:
        for name, curve in phase.curves.items():
            yield from (Metric(f"{phase.name}/{name}", value, now, step) for step, value in curve)


def _flattened(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in tree.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", str(value)


def _input(name: str, digest: str, context: str) -> DatasetInput:
    dataset = Dataset(name, digest, "local", json.dumps({"uri": name}))
    return DatasetInput(dataset, [InputTag("mlflow.data.context", context)])


def _origin() -> dict[str, str]:
    def git(*arguments: str) -> str:
        done = subprocess.run(["git", *arguments], capture_output=True, text=True, check=False)
        return done.stdout.strip() if done.returncode == 0 else ""

    tags = {
        "mlflow.source.name": "dvc repro",
        "mlflow.source.git.commit": git("rev-parse", "HEAD"),
        "uncommitted_changes": str(
            bool(git("status", "--porcelain", "--untracked-files=no"))
        ).lower(),
        "dvc_experiment": os.environ.get("DVC_EXP_NAME", ""),
    }
    return {name: value for name, value in tags.items() if value}
