"""Keeps promoted models in DVC, and makes a store's `champion` follow the promotions in git.

The registered model's tag names the last promotion that the store has seen. Only a checkout that
knows that promotion may move the alias, so an old checkout never takes a shared store back.
"""

import logging
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from manyvoices.core.errors import InputError
from manyvoices.core.files import digest_of, digest_of_files, whole_folder
from manyvoices.quality.lineage import Lineage
from manyvoices.stages.tracks import load_system
from manyvoices.tracking import registry, results
from manyvoices.tracking.promotions import (
    Promotion,
    kept_folder,
    promotions_file,
    read_promotions,
    reigns,
)
from manyvoices.tracking.registry import CHAMPION, IDENTITY_TAG, IN_MODEL
from manyvoices.tracking.results import Result
from manyvoices.tracking.runs import record_run
from manyvoices.tracking.store import experiment_id
from manyvoices.tracking.version_scores import LATEST_TAG, attach_score
from manyvoices.training.history import read_history

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities.model_registry import ModelVersion

log = logging.getLogger(__name__)

SEEN_TAG = "promotion"
COMMIT = "mlflow.source.git.commit"
MODEL, SCORE = "model", "score"  # in a kept folder
UNTRACKED = {"__pycache__", ".DS_Store"}  # as in .dvcignore


@dataclass(frozen=True)
class Standing:
    champion: "ModelVersion | None"  # the one that the alias names
    promotion: Promotion | None  # that made it so, if this checkout has it
    fault: str | None = None  # why the alias and the promotions disagree
    cause: Literal["lost", "promoted elsewhere", "set by hand"] | None = None


def origin(client: "MlflowClient", run_id: str, lineage: Lineage) -> dict[str, str]:
    """The tags that tie a version to its commit and data."""
    of_run = client.get_run(run_id).data.tags
    tags = {
        "commit": of_run.get(COMMIT),
        "uncommitted_changes": of_run.get("uncommitted_changes"),
        "external_models": ", ".join(lineage.external),
        **{f"trained_on.{name}": digest for name, digest in lineage.datasets.items()},
    }
    return {name: value for name, value in tags.items() if value}


def catch_up(client: "MlflowClient", track: str) -> None:
    """For the pipeline, which goes on whatever becomes of the champion."""
    for earlier in reigns(read_promotions(track))[-2:-1]:
        try:
            restored(client, track, earlier)
        except InputError as error:
            log.warning("There can be no rolling back for now. %s", error)
    if fault := standing(client, track).fault:
        log.warning("%s", fault)


def standing(client: "MlflowClient", track: str) -> Standing:
    """After applying any promotion that the store has not seen yet."""
    promotions, file = read_promotions(track), promotions_file(track)
    number = registry.aliases_of(client, track).get(CHAMPION)
    champion = client.get_model_version(track, number) if number else None
    models = client.search_registered_models(f"name = '{track}'")
    seen = models[0].tags.get(SEEN_TAG) if models else None
    if seen and seen not in [one.id for one in promotions]:
        fault = (
            f"The MLflow store has seen a promotion that {file} lacks, so its {track} champion "
            "stays as it is. Get the newer file with `git pull`."
        )
        return Standing(champion, None, fault, "promoted elsewhere")

    last = promotions[-1] if promotions else None
    if last and (champion is None or seen != last.id):
        try:
            version = restored(client, track, last)
        except InputError as error:
            return Standing(
                champion, None, f"The {track} champion is not restored. {error}", "lost"
            )
        crown(client, version, last)
        name = last.tags.get("ablation")
        log.info("models:/%s@champion is version %s (%s).", track, version.version, name)
        return Standing(version, last)
    if champion and (last is None or champion.tags.get(IDENTITY_TAG) != last.content):
        fault = (
            f"The {track} alias `champion` was set to version {number} outside manyvoices, so that "
            f"is neither gated nor kept. Run `manyvoices promote {track} {number}`, or delete "
            "the alias."
        )
        return Standing(champion, None, fault, "set by hand")
    return Standing(champion, last)


def crown(client: "MlflowClient", version: "ModelVersion", promotion: Promotion) -> None:
    """The promotion must be in the file already. An interruption is made good by `standing`."""
    said = {
        "promoted": promotion.time,
        "promoted.reason": promotion.reason,
        "promoted.overridden": " ".join(promotion.overridden),
    }
    for name, value in said.items():
        if value:
            client.set_model_version_tag(version.name, version.version, name, value)
        elif name in version.tags:
            client.delete_model_version_tag(version.name, version.version, name)
    client.set_registered_model_alias(version.name, CHAMPION, version.version)
    client.set_registered_model_tag(version.name, SEEN_TAG, promotion.id)


def keep(track: str, model: Path, score: Path) -> str:
    """Hand an MLflow model and the folder of its score to DVC. Returns the digest of both."""
    files = _digest(model, score)
    folder = kept_folder(track, files)
    with whole_folder(folder) as draft:
        shutil.copytree(model, draft / MODEL, ignore=shutil.ignore_patterns(*UNTRACKED))
        shutil.copytree(score, draft / SCORE)
    command = [sys.executable, "-m", "dvc", "add", str(folder)]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        raise InputError(f"Nothing was promoted, since DVC could not add {folder}. {done.stderr}")
    return files


def restored(client: "MlflowClient", track: str, promotion: Promotion) -> "ModelVersion":
    """The promoted version, made again from its kept folder if the store lacks it."""
    folder = kept_folder(track, promotion.files)
    version = registry.find(client, track, promotion.content)
    if version is None:
        _require_whole(folder, promotion)
        version = _register(client, track, folder, promotion)
    if (folder / SCORE / results.FILE).exists() and LATEST_TAG not in version.tags:
        attach_score(client, version, str(version.run_id), folder / SCORE, folder / SCORE)
    return client.get_model_version(track, version.version)


def _require_whole(folder: Path, promotion: Promotion) -> None:
    if _digest(folder / MODEL, folder / SCORE) != promotion.files:
        raise InputError(
            f"{folder} ({promotion.tags.get('ablation')}, promoted {promotion.time}) "
            f"{'has changed' if folder.is_dir() else 'is missing'}. Get it with "
            f"`dvc pull --force {folder}.dvc`, or `dvc checkout` if there is no remote, and run "
            "`dvc repro`."
        )


def _register(
    client: "MlflowClient", track: str, folder: Path, promotion: Promotion
) -> "ModelVersion":
    tags = promotion.tags
    if (folder / SCORE / results.FILE).exists():
        run_id = record_run(
            client,
            Result.read(folder / SCORE),
            read_history(folder / SCORE),
            Lineage.read(folder / MODEL / IN_MODEL),
            {name: tags[name] for name in ("profile", "weights")},
            folder / SCORE / "artifacts",
        )
    else:  # it was promoted without a score, for a stated reason
        run = client.create_run(experiment_id(client, track), run_name=tags.get("ablation"))
        client.set_terminated(run_id := run.info.run_id)
    if "commit" in tags:
        client.set_tag(run_id, COMMIT, tags["commit"])

    def load(model: Path) -> None:
        try:
            load_system(track, model / IN_MODEL, "cpu")
        except Exception as error:
            raise InputError(f"{folder} does not load: {error}") from error

    tags = tags | {IDENTITY_TAG: promotion.content}
    return registry.register(client, track, run_id, folder / MODEL, tags, load)


def _digest(*folders: Path) -> str:
    found = {}
    for number, folder in enumerate(folders):
        for file in filter(Path.is_file, folder.rglob("*")):
            if UNTRACKED.isdisjoint((name := file.relative_to(folder)).parts):
                found[f"{number}/{name.as_posix()}"] = digest_of_files(file)
    return digest_of(found)
