"""What every track's last stage does: a run for each ablation, and the best as `candidate`."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from manyvoices.core.files import digest_of, digest_of_files
from manyvoices.core.params import ParamsFile
from manyvoices.quality.lineage import Lineage
from manyvoices.stages.layout import Layout
from manyvoices.tracking.registry import Package, register_candidate
from manyvoices.tracking.results import Result
from manyvoices.tracking.runs import record_run
from manyvoices.tracking.store import connect
from manyvoices.training.history import read_history


def record_track(
    params: ParamsFile,
    track: str,
    error: Callable[[Result], float],
    package: Callable[[Result, Path], Package],
) -> None:
    """Register the result with the least `error`; `package` gets it and its model's folder.

    A result's `settings["model"]` is that folder's path under models/, or None for a result that
    no model made. `settings["system"]` is all else that the registered model holds.
    """
    layout, profile, client = Layout.of(params, track), params.get("profile", str), connect()
    entries = []
    for name in params.get(f"{track}.ablations", dict[str, Any]):
        result, tags = Result.read(layout.results / name), {"profile": profile}
        artifacts = layout.results / name / "artifacts"
        if not result.settings["model"]:
            record_run(client, result, [], Lineage(), tags, artifacts)
            continue
        model = layout.models / result.settings["model"]
        tags["weights"] = digest_of_files(*sorted(model.glob("model.*")))
        run_id = record_run(
            client, result, read_history(model), Lineage.read(model), tags, artifacts
        )
        if not result.control:
            entries.append((result, model, run_id, tags))
    if not entries:
        print(f"Every ablation of {track} is a control, so no model is registered.")
        return

    best, model, run_id, tags = min(entries, key=lambda entry: error(entry[0]))
    # The answers count too: a version bundles its code, and mended code may give other words.
    written = sorted((layout.results / best.ablation / best.split).rglob("*"))
    answers = digest_of_files(*(file for file in written if file.is_file()))
    content = digest_of([tags["weights"], best.settings["system"], answers])
    tags |= {"ablation": best.ablation}
    version = register_candidate(client, track, run_id, content, tags, lambda: package(best, model))
    print(f"models:/{track}@candidate is version {version} ({best.ablation}).")
