import shutil

import pytest

from manyvoices.tracking.store import connect
from tests.tracking.staged import PARAMS


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    """Making a store takes seconds, and a copy of one works anywhere."""
    folder = tmp_path_factory.mktemp("store")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        patch.delenv("MLFLOW_TRACKING_URI", raising=False)
        connect()
    return folder / "mlruns"


@pytest.fixture
def home(empty_store, tmp_path, monkeypatch):
    """A project's folder with an empty store, as the working folder."""
    folder = tmp_path / "my project"
    shutil.copytree(empty_store, folder / "mlruns")
    (folder / "params.yaml").write_text(PARAMS)
    monkeypatch.chdir(folder)
    monkeypatch.delenv("MLFLOW_TRACKING_URI", raising=False)
    return folder
