"""A version's dev figures. One version may be scored many times: on other dev data, or by mended
code. Its tags name the latest run on each dev set, and show the latest figures."""

from pathlib import Path
from typing import TYPE_CHECKING

from manyvoices.core.files import write_json
from manyvoices.tracking import results
from manyvoices.tracking.results import Result
from manyvoices.training import history

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run
    from mlflow.entities.model_registry import ModelVersion

OUTCOME = "outcome"  # among a run's artifacts: the result and the history that it was made from
SCORED_TAG = "scored_on."  # then a split's digest; the value is a run's id
LATEST_TAG = "dev.run"


def attach_score(
    client: "MlflowClient", version: "ModelVersion", run_id: str, scored: Path, trained: Path
) -> None:
    """The folder `scored` holds the run's result, and `trained` the model's history."""
    from mlflow.entities import Metric

    if version.tags.get(LATEST_TAG) == run_id:
        return
    result = Result.read(scored)
    for file in (scored / results.FILE, trained / history.FILE):
        client.log_artifact(run_id, str(file), OUTCOME)
    # At the time of the run's own points, so that the run does not get each one twice.
    model = str(version.source).removeprefix("models:/"), result.split, result.split_digest
    points = (client.get_metric_history(run_id, name)[0] for name in result.metrics)
    client.log_batch(run_id, [Metric(p.key, p.value, p.timestamp, p.step, *model) for p in points])
    tags = {
        **{f"dev.{name}": str(value) for name, value in result.values.items()},
        "dev.data": f"{result.split} {result.split_digest}",
        SCORED_TAG + result.split_digest: run_id,
        LATEST_TAG: run_id,  # last, since it marks the work as done
    }
    for name, value in tags.items():
        client.set_model_version_tag(version.name, version.version, name, value)


def fetch_score(
    client: "MlflowClient", version: "ModelVersion", split_digest: str, folder: Path
) -> Result | None:
    """The version's result on that dev data, or else its latest on any. It is also written to
    `folder`, with the history."""
    from mlflow.exceptions import MlflowException

    folder.mkdir(parents=True)
    run_id = version.tags.get(SCORED_TAG + split_digest) or version.tags.get(LATEST_TAG)
    try:
        if run_id:
            for name in (results.FILE, history.FILE):
                file = client.download_artifacts(run_id, f"{OUTCOME}/{name}", str(folder))
                Path(file).replace(folder / name)
            (folder / OUTCOME).rmdir()
        elif not version.run_id or not _rebuild(client, client.get_run(version.run_id), folder):
            return None
    except (MlflowException, OSError):
        return None
    return Result.read(folder)


def _rebuild(client: "MlflowClient", run: "Run", folder: Path) -> bool:
    """From a run without `OUTCOME`, as release 0.2.0 left them."""
    data, inputs = run.data, run.inputs.dataset_inputs if run.inputs else []
    splits = [one.dataset for one in inputs if any(tag.value == "evaluation" for tag in one.tags)]
    if not splits or "normaliser" not in data.tags:
        return False
    table = client.load_table(run.info.experiment_id, "scores_by_recording.json", [run.info.run_id])
    metrics = {
        name: {"value": value} | {end: data.metrics.get(f"{name}_{end}") for end in ("low", "high")}
        for name, value in data.metrics.items()
        if "/" not in name and not name.endswith(("_low", "_high"))
    }
    stored = {
        "format": 1,
        "track": client.get_experiment(run.info.experiment_id).name,
        "ablation": run.info.run_name,
        "control": False,
        "split": splits[0].name,
        "split_digest": splits[0].digest,
        "normaliser": data.tags["normaliser"],
        "metrics": metrics,
        "rows": table.to_dict("records"),
        "settings": data.params,
    }
    write_json(folder / results.FILE, stored)
    history.write_history(folder, [])
    return True
