"""The checks that a version passes to become champion."""

import logging
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from manyvoices.core.errors import InputError, is_disk_full, some_of
from manyvoices.core.params import ParamsFile
from manyvoices.corpora.dataset import SUMMARY, Dataset
from manyvoices.quality.leaks import LeakParams, guard
from manyvoices.quality.lineage import Lineage
from manyvoices.stages import tracks
from manyvoices.tracking import registry
from manyvoices.tracking.comparison import Difference, difference, gain, why_incomparable
from manyvoices.tracking.results import Result

if TYPE_CHECKING:
    from mlflow.entities.model_registry import ModelVersion

log = logging.getLogger(__name__)

ROUNDING = 1e-10


@dataclass(frozen=True)
class Comparison:
    objections: list[str]  # a stated reason overrides these
    difference: Difference | None = None


def why_unfit(params: ParamsFile, version: "ModelVersion", bundle: Path, device: str) -> str | None:
    """What no reason overrides: files that changed, a leak, or a model that does not load."""
    try:
        require_intact(version, bundle)
        require_no_leak(params, version, Lineage.read(bundle))
        tracks.load_system(version.name, bundle, device)
    except InputError as error:
        return str(error)
    except Exception as error:
        if is_disk_full(error):
            raise
        return f"It does not load ({type(error).__name__}: {error})."
    return None


def require_intact(version: "ModelVersion", bundle: Path) -> None:
    if registry.IDENTITY_TAG not in version.tags:
        raise InputError(
            f"Version {version.version} is tied to no run and no data, since the pipeline did not "
            "register it. Name its checkpoint in the parameters, and run `dvc repro`."
        )
    if registry.identity_of(bundle) != version.tags[registry.IDENTITY_TAG]:
        raise damaged(version, "its weights or settings are not those that were registered")


def damaged(version: "ModelVersion", cause: object) -> InputError:
    return InputError(
        f"Version {version.version} does not load: {str(cause).rstrip('.')}. Delete it in the "
        "MLflow UI, and `dvc repro` registers it again."
    )


def require_no_leak(params: ParamsFile, version: "ModelVersion", lineage: Lineage) -> None:
    """Against today's dev and eval data, which may not be what the model was trained beside."""
    track = version.name
    sources = tracks.sources(params, track)
    held_out = [tracks.prepared(params, track, n) for n, s in sources.items() if s.role != "train"]
    if absent := [one.name for one in held_out if not (one.folder / SUMMARY).exists()]:
        raise InputError(f"The leak guard needs {some_of(absent)} prepared. Run `dvc repro`.")
    for dataset in held_out:
        lineage.require_unseen(dataset, f"Version {version.version}")

    trained: dict[str, Dataset] = {}
    gone = []
    for name, digest in lineage.datasets.items():
        dataset = tracks.prepared(params, track, name)
        if (dataset.folder / SUMMARY).exists() and dataset.summary.digest == digest:
            original = dataset.summary.media_of or name  # a cleaned dataset has no fingerprints
            trained[original] = tracks.prepared(params, track, original)
        else:
            gone.append(name)
    guard([*trained.values(), *held_out], params.get("leaks", LeakParams))
    if gone:
        log.warning(
            "This profile's outputs lack the %s that version %s was trained on, so the leak guard "
            "looked only for whole recordings from it.",
            some_of(gone),
            version.version,
        )


def why_not_todays(result: Result | None, today: Result, metric: str) -> str | None:
    if result is None or metric not in result.metrics:
        return f"It has no dev {metric}."
    if reason := why_incomparable(result, today, metric):
        return f"Its score cannot be set beside this profile's results: {reason}."
    return None


def compare(result: Result, champion: Result | None, metric: str, chosen_by: str) -> Comparison:
    """`chosen_by` is the metric by which the champion was promoted."""
    if champion is None:
        return Comparison(["It is incomparable: the champion has no dev score."])
    if reason := why_incomparable(result, champion, metric):
        return Comparison([f"It is incomparable with the champion: {reason}."])
    objections = []
    if chosen_by != metric:
        objections.append(
            f"It is incomparable: the champion was chosen by {chosen_by}, and today's metric is "
            f"{metric}."
        )
    ours, theirs = result.values[metric], champion.values[metric]
    if gain(metric, ours - theirs) < -ROUNDING:
        objections.append(
            f"It is worse than the champion: {metric} {ours:.2%} against {theirs:.2%}."
        )
    return Comparison(objections, difference(result, champion, metric))
