import os
import shutil
import tarfile
from pathlib import Path

import pytest
from hypothesis import settings

from tests import support

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# Tests keep their records in their own folders, whatever the developer's shell names.
os.environ.pop("MLFLOW_TRACKING_URI", None)
os.environ.pop("DVC_ROOT", None)


@pytest.fixture(scope="session")
def outside():
    """The folder of real data and official scores, which the repository does not hold."""
    folder = os.environ.get("MANYVOICES_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("MANYVOICES_TEST_DATA names no folder")
    return Path(folder)


@pytest.fixture(scope="session")
def grid(outside, tmp_path_factory):
    """Real lips: test/, faces/, dev/ and faulty/."""
    folder = tmp_path_factory.mktemp("grid")
    for name in ("test", "faces", "recordings"):
        with tarfile.open(outside / "data/grid" / f"{name}.tar") as archive:
            archive.extractall(folder, filter="data")
    return folder


@pytest.fixture(scope="session")
def split(tmp_path_factory):
    """Two labelled recordings in MCoRec's layout. Not to be changed; see `own_split`."""
    return support.write_split(tmp_path_factory.mktemp("mcorec") / "dev", [0, 1])


@pytest.fixture
def own_split(split, tmp_path):
    return shutil.copytree(split, tmp_path / "dev")


@pytest.fixture(scope="session")
def clips(tmp_path_factory):
    """Twelve clips in LRS3's layout. Not to be changed."""
    return support.write_clips(tmp_path_factory.mktemp("lrs3") / "trainval", 12)
