"""Brings a track's MLflow runs up to date with its outputs: one run for each ablation."""

from typing import TYPE_CHECKING, Any

from manyvoices.core.files import digest_of_files
from manyvoices.core.params import ParamsFile
from manyvoices.quality.lineage import Lineage
from manyvoices.stages.layout import Layout
from manyvoices.tracking.results import Result
from manyvoices.tracking.runs import record_run
from manyvoices.training.history import read_history

if TYPE_CHECKING:
    from mlflow import MlflowClient


def record_track(params: ParamsFile, client: "MlflowClient", track: str) -> dict[str, str]:
    """Each ablation's run id. A result's `settings["model"]` is its model's path under models/,
    or None for a result that no model made."""
    layout, profile = Layout.of(params, track), params.get("profile", str)
    run_ids = {}
    for name in params.get(f"{track}.ablations", dict[str, Any]):
        result, tags = Result.read(layout.results / name), {"profile": profile}
        artifacts = layout.results / name / "artifacts"
        if not result.settings["model"]:
            run_ids[name] = record_run(client, result, [], Lineage(), tags, artifacts)
            continue
        model = layout.models / result.settings["model"]
        tags["weights"] = digest_of_files(*sorted(model.glob("model.*")))
        run_ids[name] = record_run(
            client, result, read_history(model), Lineage.read(model), tags, artifacts
        )
    return run_ids
