import os
from pathlib import Path

import pytest

from tests.support import run, workspace


@pytest.fixture(scope="session")
def project(tmp_path_factory):
    """The `smoke` profile, run through real DVC and MLflow. Tests leave it as they find it."""
    if built := os.environ.get("MANYVOICES_TEST_PROJECT"):
        return Path(built)
    folder = tmp_path_factory.mktemp("smoke") / "my project"
    run("dvc", "repro", cwd=workspace(folder, "smoke"))
    return folder
