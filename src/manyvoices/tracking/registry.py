"""Registered models, one for each track. A version is a bundle of files with the code to run it,
and its identity is a digest of its weights and settings."""

import json
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING, Any

import manyvoices
from manyvoices.core.errors import InputError
from manyvoices.core.files import digest_of, digest_of_files, read_json
from manyvoices.core.hub import CHECKPOINT_FILES, fetch
from manyvoices.tracking.promotions import promotions_file, read_promotions
from manyvoices.tracking.store import connect, local_store

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities.model_registry import ModelVersion
    from mlflow.models import ModelSignature

CANDIDATE, CHAMPION = "candidate", "champion"
BUNDLE = "system"
IN_MODEL = f"artifacts/{BUNDLE}"  # where an MLflow model holds the bundle
SETTINGS = "system.json"
IDENTITY_TAG = "weights_and_settings"


class NotRegisteredError(InputError):
    """The track has no version, and has never had a champion."""


@dataclass(frozen=True)
class Package:
    code: Path  # a file that calls mlflow.models.set_model
    signature: "ModelSignature"
    libraries: Sequence[str]
    fill: Callable[[Path], None]  # writes the bundle into a folder

    def save(self, folder: Path) -> None:
        """As an MLflow model, with this release's code."""
        from mlflow.pyfunc import save_model

        with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*input example")  # it would be a path from here
            bundle = Path(scratch, BUNDLE)
            bundle.mkdir()
            self.fill(bundle)
            save_model(
                folder,
                python_model=str(self.code),
                artifacts={BUNDLE: str(bundle)},
                code_paths=[str(Path(manyvoices.__file__).parent)],
                signature=self.signature,
                pip_requirements=[
                    f"{name}=={metadata.version(name).partition('+')[0]}" for name in self.libraries
                ],
            )


def weights_of(model: Path) -> str:
    """The same for a model's folder and for its bundle."""
    return digest_of_files(*sorted(model.glob("model.*")))


def identity(weights: str, settings: Mapping[str, Any]) -> str:
    return digest_of([weights, settings])


def identity_of(bundle: Path) -> str:
    return identity(weights_of(bundle), read_json(bundle / SETTINGS, dict[str, Any])["settings"])


def versions_of(client: "MlflowClient", track: str) -> list["ModelVersion"]:
    """Oldest first. Those of release 0.2.0 get their identity here."""
    from mlflow.exceptions import MlflowException

    versions = client.search_model_versions(f"name = '{track}'")
    for index, version in enumerate(versions):
        if IDENTITY_TAG not in version.tags and "weights" in version.tags:
            try:
                with downloaded(client, version, f"{IN_MODEL}/{SETTINGS}") as file:
                    settings = json.loads(file.read_bytes())["settings"]
            except (MlflowException, OSError):
                continue  # without its files it stands for nothing
            content = identity(version.tags["weights"], settings)
            client.set_model_version_tag(track, version.version, IDENTITY_TAG, content)
            versions[index] = client.get_model_version(track, version.version)
    return sorted(versions, key=lambda version: int(version.version))


def find(client: "MlflowClient", track: str, content: str) -> "ModelVersion | None":
    """Release 0.2.0 could make several of one identity; the champion among them counts."""
    same = [one for one in versions_of(client, track) if one.tags.get(IDENTITY_TAG) == content]
    champion = aliases_of(client, track).get(CHAMPION) if len(same) > 1 else None
    return min(same, key=lambda one: str(one.version) != champion, default=None)


def aliases_of(client: "MlflowClient", track: str) -> dict[str, str]:
    found = client.search_registered_models(f"name = '{track}'")
    aliases = client.get_registered_model(track).aliases if found else {}
    return {alias: str(version) for alias, version in aliases.items()}


def register(
    client: "MlflowClient",
    track: str,
    run_id: str,
    model: Path,
    tags: Mapping[str, str],
    load: Callable[[Path], object],
) -> "ModelVersion":
    """Make a version of the MLflow model in `model`, once `load` has loaded what the store holds.

    The version appears in one step, at the end. An interruption leaves at most a logged model,
    which the next attempt fills again.
    """
    from mlflow.exceptions import MlflowException

    content = tags[IDENTITY_TAG]
    model_id = _upload(client, track, run_id, model, content)
    with tempfile.TemporaryDirectory() as scratch:
        try:
            load(_download(client, client.get_logged_model(model_id).artifact_location, scratch))
        except Exception:
            client.finalize_logged_model(model_id, "FAILED")
            raise
    client.finalize_logged_model(model_id, "READY")
    try:
        client.create_registered_model(track)
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise
    source = f"models:/{model_id}"
    with _as_default(client):
        made = client.create_model_version(track, source, run_id, dict(tags), model_id=model_id)
    first = find(client, track, content)
    assert first
    if first.version != made.version:  # another process registered the same meanwhile
        client.delete_model_version(track, made.version)
    return first


@contextmanager
def _as_default(client: "MlflowClient") -> Iterator[None]:
    """A local registry looks a logged model up in the process's default store."""
    import mlflow

    before = mlflow.get_tracking_uri() if mlflow.is_tracking_uri_set() else None
    mlflow.set_tracking_uri(client.tracking_uri)
    try:
        yield
    finally:
        mlflow.set_tracking_uri(before)  # type: ignore[arg-type]


def _upload(client: "MlflowClient", track: str, run_id: str, model: Path, content: str) -> str:
    from mlflow.entities import LoggedModelOutput
    from mlflow.models import Model

    run = client.get_run(run_id)
    experiment = run.info.experiment_id
    begun = client.search_logged_models([experiment], f"tags.{IDENTITY_TAG} = '{content}'")
    logged = next((one for one in begun if one.source_run_id == run_id), None)
    logged = logged or client.create_logged_model(
        experiment, track, run_id, {IDENTITY_TAG: content}
    )
    model_id = str(logged.model_id)
    client.log_model_artifacts(model_id, str(model))
    with tempfile.TemporaryDirectory() as scratch:
        described = Model.load(model)
        described.run_id, described.model_id = run_id, model_id
        described.artifact_path = logged.artifact_location
        described.save(file := str(Path(scratch, "MLmodel")))
        client.log_model_artifact(model_id, file)
    if not run.outputs or model_id not in [one.model_id for one in run.outputs.model_outputs]:
        client.log_outputs(run_id, [LoggedModelOutput(model_id, 0)])
    return model_id


def load_pyfunc(model: Path) -> object:
    from mlflow.pyfunc import load_model

    path = list(sys.path)  # loading puts the model's own code first, for every later process too
    try:
        return load_model(str(model))
    finally:
        sys.path[:] = path


@contextmanager
def downloaded(client: "MlflowClient", version: "ModelVersion", part: str = "") -> Iterator[Path]:
    """A copy of the version's MLflow model, or of one `part` of it."""
    source = client.get_model_version_download_uri(version.name, version.version)
    with tempfile.TemporaryDirectory() as scratch:
        yield _download(client, f"{source}/{part}" if part else source, scratch)


def _download(client: "MlflowClient", source: str, folder: str) -> Path:
    from mlflow.artifacts import download_artifacts

    return Path(download_artifacts(source, dst_path=folder, tracking_uri=client.tracking_uri))


def lost_champion(track: str) -> InputError:
    return InputError(
        f"{promotions_file(track)} names a {track} champion that this MLflow store lacks. "
        "Run `dvc pull`, then `dvc repro`, which restores it or says why it cannot."
    )


@dataclass(frozen=True)
class Located:
    folder: Path
    label: str
    trusted: bool  # it comes from the project's own registry


@contextmanager
def locate(track: str, model: str | None) -> Iterator[Located]:
    """`model` is an alias, a version, a folder or a hub id; by default the champion, or the
    candidate if none was ever promoted."""
    if model and not model.startswith("models:/") and ("/" in model or Path(model).is_dir()):
        folder = fetch(model, [*CHECKPOINT_FILES, "*.safetensors"])
        nested = folder / IN_MODEL  # as in a downloaded MLflow model
        yield Located(nested if nested.is_dir() else folder, model, trusted=False)
        return

    store = local_store()
    client = connect() if store is None or (store / "mlflow.db").exists() else None
    aliases = aliases_of(client, track) if client else {}
    wanted = (model or "").removeprefix(f"models:/{track}").lstrip("@/")
    if wanted in ("", CHAMPION) and CHAMPION not in aliases and read_promotions(track):
        raise lost_champion(track)
    found = client.search_model_versions(f"name = '{track}'") if client else []
    if not client or not found:
        raise NotRegisteredError(
            f"No {track} model is registered here. Run `dvc repro` in the project's folder, "
            "or give --model a model's folder."
        )
    versions = {str(one.version): one for one in found}
    wanted = wanted or (CHAMPION if CHAMPION in aliases else CANDIDATE)
    if (version := versions.get(aliases.get(wanted, wanted))) is None:
        raise InputError(
            f"{model or wanted} is no folder, and no alias or version of the {track} model. "
            f"Aliases: {', '.join(aliases) or 'none'}. Versions: {sorted(map(int, versions))}."
        )
    with downloaded(client, version, IN_MODEL) as bundle:
        yield Located(bundle, f"{track} version {version.version}", trusted=True)
