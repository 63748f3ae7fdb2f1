import os
import shutil
from pathlib import Path

import pytest
from filelock import FileLock

from tests.pipeline.smoke import cache_models, offline
from tests.support import run, workspace

NAME = "my project [1]"


@pytest.fixture(scope="session")
def untouched(tmp_path_factory, worker_id):
    """The `smoke` profile as it was left by one offline run through real DVC and MLflow, which all
    workers share. To be read or copied only."""
    if built := os.environ.get("MANYVOICES_TEST_PROJECT"):
        return Path(built)
    own = tmp_path_factory.getbasetemp()
    shared = (own if worker_id == "master" else own.parent) / "smoke"
    with FileLock(shared.with_suffix(".lock")):
        if not shared.exists():
            folder = workspace(shared / NAME, "smoke")
            cache_models()
            run(*offline(folder), "dvc", "repro", cwd=folder)
            shutil.copytree(folder, shared / "untouched", symlinks=True)
    assert (shared / "untouched").exists(), "another worker could not build the project"
    return shared / "untouched"


@pytest.fixture(scope="session")
def project(untouched):
    """The folder in which it ran. For the xdist group "smoke", whose tests leave it as it is."""
    return untouched if "MANYVOICES_TEST_PROJECT" in os.environ else untouched.with_name(NAME)


@pytest.fixture
def own_project(untouched, tmp_path):
    """A copy, for a test to change."""
    return shutil.copytree(untouched, tmp_path / "copy", symlinks=True)
