import os
import shutil
from pathlib import Path

import pytest

from tests.pipeline.smoke import cache_models, offline
from tests.support import run, workspace


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """The `smoke` profile, run offline through real DVC and MLflow. Tests leave it as it is."""
    if built := os.environ.get("MANYVOICES_TEST_PROJECT"):
        return Path(built)
    folder = workspace(tmp_path_factory.mktemp("smoke") / "my project [1]", "smoke")
    cache_models()
    run(*offline(folder), "dvc", "repro", cwd=folder)
    return folder


@pytest.fixture
def own_project(project, tmp_path):
    """A copy, for a test to change."""
    return shutil.copytree(project, tmp_path / "copy", symlinks=True)
