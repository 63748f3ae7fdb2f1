"""An MLflow plugin, with which a project's store finds its artifacts after the folder has moved.

MLflow stores absolute paths. manyvoices mends them whenever it opens the store, and until then
this leads plain MLflow to the right place. It lies outside the package because `import mlflow`
loads it, and an imported `manyvoices` would hide the code that a registered model brings along.
"""

import re
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import unquote

from mlflow.store.artifact import local_artifact_repo

IN_A_STORE = re.compile(r"(file://.*/mlruns)(/artifacts/[^/]+)(.*)")


class LocalArtifactRepository(local_artifact_repo.LocalArtifactRepository):
    """Named as the class that it replaces, since MLflow names dataset sources after it."""

    def __init__(
        self, artifact_uri: str, tracking_uri: str | None = None, registry_uri: str | None = None
    ) -> None:
        from mlflow import get_tracking_uri

        present = _present_place(artifact_uri, str(tracking_uri or get_tracking_uri()))
        super().__init__(present, tracking_uri, registry_uri)


def _present_place(artifact_uri: str, tracking_uri: str) -> str:
    """`artifact_uri` itself, unless it belongs to an experiment that moved with its database."""
    match = IN_A_STORE.fullmatch(artifact_uri)
    if not match or not tracking_uri.startswith("sqlite:///"):
        return artifact_uri
    store, experiment, rest = match.groups()
    database = Path(unquote(tracking_uri.removeprefix("sqlite:///"))).resolve()
    here = database.parent
    if store == here.as_uri() or here.name != "mlruns" or not (here / "artifacts").is_dir():
        return artifact_uri
    with closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", timeout=60, uri=True)) as stored:
        query = "SELECT 1 FROM experiments WHERE artifact_location = ?"
        moved = stored.execute(query, [store + experiment]).fetchone()
    return here.as_uri() + experiment + rest if moved else artifact_uri
