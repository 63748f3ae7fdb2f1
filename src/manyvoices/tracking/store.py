"""Where the record is kept: `MLFLOW_TRACKING_URI` if it is set, or else `mlruns/`."""

import logging
import os
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mlflow import MlflowClient


def local_store() -> Path | None:
    if os.environ.get("MLFLOW_TRACKING_URI"):
        return None
    # Queued DVC experiments run in a throwaway copy; DVC_ROOT still names the real project.
    return Path(os.environ.get("DVC_ROOT", ".")).resolve() / "mlruns"


def database_uri(folder: Path) -> str:
    return f"sqlite:///{folder / 'mlflow.db'}"


def connect() -> "MlflowClient":
    import mlflow

    logging.getLogger("mlflow").setLevel(logging.ERROR)
    if folder := local_store():
        return mlflow.MlflowClient(database_uri(folder), database_uri(folder))
    return mlflow.MlflowClient()


def experiment_id(client: "MlflowClient", track: str) -> str:
    experiment = client.get_experiment_by_name(track)
    if experiment is None:
        folder = local_store()
        artifacts = (folder / "artifacts" / track).as_uri() if folder else None
        kind = {"mlflow.experimentKind": "custom_model_development"}  # the UI then opens on runs
        return str(client.create_experiment(track, artifacts, kind))
    if experiment.lifecycle_stage != "active":
        client.restore_experiment(experiment.experiment_id)
    return str(experiment.experiment_id)
