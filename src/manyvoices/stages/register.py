"""Registers a track's best ablation as `candidate`, and brings back its champion."""

import tempfile
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from manyvoices.core.params import ParamsFile
from manyvoices.core.project import is_throwaway_copy
from manyvoices.quality.lineage import Lineage
from manyvoices.stages import champions, ranking, tracks
from manyvoices.stages.layout import Layout
from manyvoices.tracking import registry
from manyvoices.tracking.registry import CANDIDATE, IDENTITY_TAG, Package
from manyvoices.tracking.results import Result
from manyvoices.tracking.version_scores import attach_score

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities.model_registry import ModelVersion

Packer = Callable[[Result, Path], Package]  # from a result and its model's folder


def register_track(
    params: ParamsFile,
    client: "MlflowClient",
    track: str,
    run_ids: Mapping[str, str],
    metric: str,
    package: Packer,
    merit: Callable[[Result], float] = lambda _: 0,
) -> None:
    """`run_ids` has each ablation's run. Of those that tie on every metric, the one with most
    `merit` is the candidate, and then the first by name."""
    if is_throwaway_copy():
        print("A queued or temporary experiment registers nothing until it is applied.")
        return
    for name in tracks.CORPORA:  # a track that the profile leaves out has no stage to do this
        if name == track or (name in params.tree and not tracks.ablations(params, name)):
            champions.catch_up(client, name)

    layout = Layout.of(params, track)
    entries = [one for name in run_ids if is_entry(one := Result.read(layout.results / name))]
    if not entries:
        print(f"Every ablation of {track} is a control, so no model is registered.")
        return
    errors = {one.ablation: ranking.errors(track, metric, one.values) for one in entries}
    tied = [one for one in entries if errors[one.ablation] == min(errors.values())]
    best = min(tied, key=lambda one: (-merit(one), one.ablation)) if tied[1:] else tied[0]

    weights = cache(lambda model: registry.weights_of(layout.models / model))
    by_identity = {
        registry.identity(weights(one.settings["model"]), one.settings["system"]): one
        for one in (*entries, best)
    }
    # Earlier versions that are among today's ablations get today's figures too.
    known = {one.tags.get(IDENTITY_TAG) for one in registry.versions_of(client, track)}
    for content, result in by_identity.items():
        if result is best or content in known:
            own, run_id = weights(result.settings["model"]), run_ids[result.ablation]
            version = register_result(params, client, result, run_id, own, package)
            if result is best:
                client.set_registered_model_alias(track, CANDIDATE, version.version)
                print(f"models:/{track}@candidate is version {version.version} ({best.ablation}).")
    if others := [one.ablation for one in tied if one is not best]:
        print(f"It ties on {metric} with {', '.join(others)}; docs/promotion.md has the rule.")


def is_entry(result: Result) -> bool:
    return bool(result.settings["model"]) and not result.control


def register_result(
    params: ParamsFile,
    client: "MlflowClient",
    result: Result,
    run_id: str,
    weights: str,
    package: Packer,
) -> "ModelVersion":
    """The version that has the result's weights and settings, made if there is none.

    `settings["system"]` is all that the version holds besides the weights.
    """
    layout = Layout.of(params, result.track)
    model = layout.models / result.settings["model"]
    content = registry.identity(weights, result.settings["system"])
    if (version := registry.find(client, result.track, content)) is None:
        tags = {
            IDENTITY_TAG: content,
            "weights": weights,
            "ablation": result.ablation,
            "profile": params.get("profile", str),
            **champions.origin(client, run_id, Lineage.read(model)),
        }
        with tempfile.TemporaryDirectory() as scratch:
            package(result, model).save(saved := Path(scratch, "model"))
            load = registry.load_pyfunc
            version = registry.register(client, result.track, run_id, saved, tags, load)
    attach_score(client, version, run_id, layout.results / result.ablation, model)
    return client.get_model_version(result.track, version.version)
