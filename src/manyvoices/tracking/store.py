"""Where the record is kept: `MLFLOW_TRACKING_URI` if it is set, or else `mlruns/`."""

import fcntl
import logging
import os
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import unquote, urlsplit

from manyvoices.core.errors import InputError
from manyvoices.core.files import clear_drafts, whole
from manyvoices.core.project import project_root

if TYPE_CHECKING:
    from mlflow import MlflowClient

URI = "MLFLOW_TRACKING_URI"
FOLDER, DATABASE = "mlruns", "mlflow.db"
ANSWER_SECONDS = 10
PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
    ("trace_tags", "value"),
)


class ServerAwayError(InputError):
    """The server that `MLFLOW_TRACKING_URI` names cannot be used just now."""


def local_store() -> Path | None:
    """The folder of the store, if that is a project's own, whether or not the variable names it."""
    uri = os.environ.get(URI)
    if not uri:
        return project_root() / FOLDER
    if uri.startswith("sqlite:///"):
        database = (project_root() / unquote(uri.removeprefix("sqlite:///"))).resolve()
        if database.parts[-2:] == (FOLDER, DATABASE):
            return database.parent
    return None


def database_uri(folder: Path) -> str:
    from sqlalchemy.engine import URL

    return URL.create("sqlite", database=str(folder / DATABASE)).render_as_string()


def connect() -> "MlflowClient":
    """Gives up on an absent server within seconds."""
    import mlflow

    logging.getLogger("mlflow").setLevel(logging.ERROR)
    if folder := local_store():
        prepare(folder)
        return mlflow.MlflowClient(database_uri(folder), database_uri(folder))
    if os.environ[URI].startswith(("http://", "https://")):
        _set_credentials_aside()
        _require_answer(os.environ[URI])
    return mlflow.MlflowClient()


def experiment_id(client: "MlflowClient", name: str) -> str:
    from mlflow.exceptions import MlflowException

    experiment = client.get_experiment_by_name(name)
    if experiment is None:
        folder = local_store()
        artifacts = (folder / "artifacts" / name).as_uri() if folder else None
        kind = {"mlflow.experimentKind": "custom_model_development"}  # the UI then opens on runs
        try:
            return str(client.create_experiment(name, artifacts, kind))
        except MlflowException:
            experiment = client.get_experiment_by_name(name)  # another process may have been first
            if experiment is None:
                raise
    if experiment.lifecycle_stage != "active":
        client.restore_experiment(experiment.experiment_id)
    return str(experiment.experiment_id)


@contextmanager
def alone_in(folder: Path) -> Iterator[None]:
    """Waits for other processes that work in `folder`. A killed one holds nobody up."""
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / ".lock").open("a") as lock:
        with suppress(OSError):  # some clusters' file systems have no locks
            fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def prepare(folder: Path) -> None:
    """Make the local store if it is missing or half-made, and mend its paths if it has moved."""
    if folder.exists() and not os.access(folder, os.W_OK):
        return  # a read-only copy is only read
    with alone_in(folder):
        if not _is_made(folder / DATABASE):
            _make(folder)
        _follow_move(folder)
    # Plain `mlflow` commands open ./mlflow.db unless they are told otherwise.
    with suppress(OSError):
        (folder.parent / DATABASE).symlink_to(Path(FOLDER, DATABASE))


def _is_made(database: Path) -> bool:
    """MLflow makes the tables in many steps, and a first experiment last of all."""
    if not database.exists():
        return False
    try:
        with closing(sqlite3.connect(database, timeout=60)) as stored:
            tables = stored.execute("SELECT 1 FROM sqlite_master WHERE name = 'experiments'")
            return any(tables) and any(stored.execute("SELECT 1 FROM experiments"))
    except sqlite3.DatabaseError as error:
        raise InputError(
            f"Cannot read {database}: {error}. Restore it, or move it away and run `dvc repro`, "
            "which makes the record again."
        ) from None


def _make(folder: Path) -> None:
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    (folder / "artifacts").mkdir(exist_ok=True)
    clear_drafts(folder / DATABASE)
    with whole(folder / DATABASE) as draft:
        SqlAlchemyStore(database_uri(draft.parent), str(folder)).engine.dispose()


def _follow_move(folder: Path) -> None:
    """MLflow stores absolute paths, which would lead a moved or copied store to its old place."""
    with closing(sqlite3.connect(folder / DATABASE, timeout=60)) as stored, stored:
        query = "SELECT experiment_id, name, artifact_location FROM experiments"
        for number, name, old in stored.execute(query).fetchall():
            own = rf"(file://)?/.*/{FOLDER}/({number}|artifacts/{re.escape(name)})"
            if not (match := re.fullmatch(own, old or "")):
                continue
            if number and match[2] == str(number) and not (folder / match[2]).exists():
                continue  # a user's experiment, made from another folder
            new = f"{folder.as_uri() if match[1] else folder}/{match[2]}"
            for table, column in PATH_COLUMNS if new != old else ():
                stored.execute(
                    f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                    f"WHERE substr({column} || '/', 1, length(:old) + 1) = :old || '/'",
                    {"old": old, "new": new},
                )


def _set_credentials_aside() -> None:
    """MLflow quotes the address in its errors and stores it in model files."""
    parts = urlsplit(os.environ[URI])
    if parts.username is not None:
        os.environ["MLFLOW_TRACKING_USERNAME"] = unquote(parts.username)
        os.environ["MLFLOW_TRACKING_PASSWORD"] = unquote(parts.password or "")
        os.environ[URI] = parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


def _require_answer(address: str) -> None:
    from mlflow.exceptions import MlflowException
    from mlflow.utils.credentials import get_default_host_creds
    from mlflow.utils.rest_utils import http_request

    os.environ.setdefault("MLFLOW_HTTP_REQUEST_MAX_RETRIES", "2")  # MLflow's 7 take four minutes
    os.environ["MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT"] = "true"  # it would break `--json`
    try:
        status = http_request(
            get_default_host_creds(address),
            "/api/2.0/mlflow/experiments/search",
            "POST",
            max_retries=0,
            timeout=ANSWER_SECONDS,
            raise_on_status=False,
            json={"max_results": 1},
        ).status_code
    except MlflowException:
        status = None
    if status != 200:
        raise ServerAwayError(
            f"The MLflow server at {address} "
            f"{f'answers with status {status}' if status else 'does not answer'}. Check it, "
            f"{URI} and your credentials, then run this again. No result is lost."
        )
