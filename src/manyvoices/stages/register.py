"""Registers a track's best ablation as `candidate`."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from manyvoices.core.files import digest_of, digest_of_files
from manyvoices.core.params import ParamsFile
from manyvoices.stages.layout import Layout
from manyvoices.tracking.registry import Package, register_candidate
from manyvoices.tracking.results import Result

if TYPE_CHECKING:
    from mlflow import MlflowClient


def register_track(
    params: ParamsFile,
    client: "MlflowClient",
    track: str,
    run_ids: Mapping[str, str],
    error: Callable[[Result], float],
    package: Callable[[Result, Path], Package],
) -> None:
    """Register the result with the least `error`; `package` gets it and its model's folder.

    `run_ids` has each ablation's run. A result's `settings["system"]` is all that the registered
    model holds besides the weights.
    """
    layout = Layout.of(params, track)
    results = (Result.read(layout.results / name) for name in run_ids)
    entries = [result for result in results if result.settings["model"] and not result.control]
    if not entries:
        print(f"Every ablation of {track} is a control, so no model is registered.")
        return

    best = min(entries, key=error)
    model = layout.models / best.settings["model"]
    weights = digest_of_files(*sorted(model.glob("model.*")))
    # The answers count too: a version bundles its code, and mended code may give other words.
    written = sorted((layout.results / best.ablation / best.split).rglob("*"))
    answers = digest_of_files(*(file for file in written if file.is_file()))
    content = digest_of([weights, best.settings["system"], answers])
    tags = {"profile": params.get("profile", str), "weights": weights, "ablation": best.ablation}
    run_id = run_ids[best.ablation]
    version = register_candidate(client, track, run_id, content, tags, lambda: package(best, model))
    print(f"models:/{track}@candidate is version {version} ({best.ablation}).")
