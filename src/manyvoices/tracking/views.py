"""A saved view of each track's runs. MLflow's own table shows no score until columns are picked."""

import json
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING

from manyvoices.tracking.context import DIFFERENCE
from manyvoices.tracking.entries import DESCRIPTION_TAG
from manyvoices.tracking.store import DATABASE, experiment_id

if TYPE_CHECKING:
    from mlflow import MlflowClient

VIEW = "scores"
VIEW_TAG = f"mlflow.sharedViewState.{VIEW}"
MODE = "workflowType=machine_learning"  # the UI's other mode hides the model registry


def save_view(client: "MlflowClient", track: str, metrics: Sequence[str]) -> None:
    """Once, so that a user's changes to it last. The first of `metrics` is the headline."""
    experiment = client.get_experiment(experiment_id(client, track))
    if VIEW_TAG in experiment.tags:
        return
    headline, number = metrics[0], experiment.experiment_id
    columns = [
        *(f"metrics.`{name}`" for name in (*metrics, DIFFERENCE + headline)),
        *(f"tags.`{name}`" for name in (DIFFERENCE + headline, f"{DIFFERENCE}base")),
        *(f"tags.`{name}`" for name in ("profile", "dvc_experiment", "error")),
    ]
    state = json.dumps({"selectedColumns": columns, "runsHiddenMode": "SHOW_ALL"})
    view = {"name": "Scores", "createdAt": experiment.creation_time, "state": state}
    if DESCRIPTION_TAG not in experiment.tags:
        note = f"One run for each ablation: see their [scores]({view_link(number)})."
        client.set_experiment_tag(number, DESCRIPTION_TAG, note)
    client.set_experiment_tag(number, VIEW_TAG, json.dumps(view))


def view_link(experiment: object) -> str:
    return f"#/experiments/{experiment}/runs?{MODE}&viewStateShareKey={VIEW}"


def pages(store: Path) -> dict[str, str]:
    """Where to start in a local store's UI. It is read directly, to spare importing MLflow."""
    query = "SELECT name, experiment_id FROM experiments JOIN experiment_tags USING (experiment_id)"
    with closing(sqlite3.connect(store / DATABASE, timeout=60)) as stored:
        found = stored.execute(f"{query} WHERE key = ? ORDER BY experiment_id", [VIEW_TAG])
        return {name: view_link(number) for name, number in found} | {"models": f"#/models?{MODE}"}
