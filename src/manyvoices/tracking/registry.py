"""Registered models, one for each track. A version is a bundle of files with the code to run it."""

import tempfile
import warnings
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import TYPE_CHECKING

import manyvoices
from manyvoices.core.errors import InputError
from manyvoices.core.hub import CHECKPOINT_FILES, fetch
from manyvoices.tracking.store import connect, local_store

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.models import ModelSignature

CANDIDATE, CHAMPION = "candidate", "champion"
BUNDLE = "system"
CONTENT_TAG = "content"


@dataclass(frozen=True)
class Package:
    code: Path  # a file that calls mlflow.models.set_model
    signature: "ModelSignature"
    libraries: Sequence[str]
    fill: Callable[[Path], None]  # writes the bundle into a folder


def register_candidate(
    client: "MlflowClient",
    track: str,
    run_id: str,
    content: str,
    tags: Mapping[str, str],
    package: Callable[[], Package],
) -> str:
    """Point `candidate` at the version with this `content` digest, making it if there is none."""
    if not client.search_registered_models(f"name = '{track}'"):
        client.create_registered_model(track)
    same = client.search_model_versions(f"name = '{track}' and tags.{CONTENT_TAG} = '{content}'")
    if same:
        version = str(same[0].version)
    else:
        uri, model_id = _log_model(client, track, run_id, package())
        tags = {**tags, CONTENT_TAG: content}
        made = client.create_model_version(track, uri, run_id, dict(tags), model_id=model_id)
        version = str(made.version)
    client.set_registered_model_alias(track, CANDIDATE, version)
    return version


def _log_model(
    client: "MlflowClient", track: str, run_id: str, package: Package
) -> tuple[str, str]:
    import mlflow

    mlflow.set_tracking_uri(client.tracking_uri)
    with (
        tempfile.TemporaryDirectory() as scratch,
        mlflow.start_run(run_id),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", ".*input example")  # it would be a path on this machine
        bundle = Path(scratch, BUNDLE)
        bundle.mkdir()
        package.fill(bundle)
        logged = mlflow.pyfunc.log_model(
            name=track,
            python_model=str(package.code),
            artifacts={BUNDLE: str(bundle)},
            code_paths=[str(Path(manyvoices.__file__).parent)],
            signature=package.signature,
            pip_requirements=[
                f"{name}=={metadata.version(name).partition('+')[0]}" for name in package.libraries
            ],
        )
    mlflow.pyfunc.load_model(logged.model_uri)  # a model that does not load is never registered
    return logged.model_uri, logged.model_id


@contextmanager
def located(track: str, model: str | None) -> Iterator[tuple[Path, str]]:
    """The folder of `model`, and a name for it. `model` is an alias, a version, a folder or a hub
    id; by default the champion, or the candidate if there is none."""
    if model and not model.startswith("models:/") and ("/" in model or Path(model).is_dir()):
        folder = fetch(model, [*CHECKPOINT_FILES, "*.safetensors"])
        nested = folder / "artifacts" / BUNDLE  # as in a downloaded MLflow model
        yield nested if nested.is_dir() else folder, model
        return

    from mlflow.artifacts import download_artifacts

    store = local_store()
    client = connect() if store is None or (store / "mlflow.db").exists() else None
    if client is None or not client.search_registered_models(f"name = '{track}'"):
        raise InputError(
            f"No {track} model is registered here. Run `dvc repro` in the project's folder, "
            "or give --model a model's folder."
        )
    aliases = client.get_registered_model(track).aliases
    wanted = (model or "").removeprefix(f"models:/{track}").lstrip("@/")
    wanted = wanted or (CHAMPION if CHAMPION in aliases else CANDIDATE)
    version = str(aliases.get(wanted, wanted))
    versions = sorted(int(v.version) for v in client.search_model_versions(f"name = '{track}'"))
    if not version.isdecimal() or int(version) not in versions:
        raise InputError(
            f"{model or wanted} is no folder, and no alias or version of the {track} model. "
            f"Aliases: {', '.join(aliases) or 'none'}. Versions: {versions}."
        )
    source = client.get_model_version_download_uri(track, version)
    with tempfile.TemporaryDirectory() as scratch:
        bundle = download_artifacts(
            f"{source}/artifacts/{BUNDLE}", dst_path=scratch, tracking_uri=client.tracking_uri
        )
        yield Path(bundle), f"{track} version {version}"
