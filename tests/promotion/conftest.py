import contextlib
import itertools
import shutil
from pathlib import Path

import pytest

from manyvoices.core.params import ParamsFile
from manyvoices.stages.promotion import promote
from manyvoices.tracking.store import connect
from tests.promotion import small


@contextlib.contextmanager
def own_store():
    try:
        yield
    finally:
        small.forget_store()


@pytest.fixture(scope="session")
def built(tmp_path_factory):
    """`good` is the candidate and the champion, and `poor` has a run but no version."""
    folder = tmp_path_factory.mktemp("promotion")
    with contextlib.chdir(tmp_path_factory.mktemp("empty")), own_store():
        connect()
        shutil.copytree("mlruns", folder / "empty/mlruns")
    shutil.copytree(folder / "empty", folder / "project")
    with contextlib.chdir(folder / "project"), own_store():
        small.build()
        promote(ParamsFile(), "mcorec")
    return folder


@pytest.fixture
def clone(built, tmp_path, monkeypatch):
    """Moves to a copy of the present project, with its store or with an empty one."""
    numbers = itertools.count()

    def clone(store=True):
        source, target = Path.cwd(), tmp_path / f"copy {next(numbers)}"
        ignore = None if store else shutil.ignore_patterns("mlruns")
        shutil.copytree(source, target, symlinks=True, ignore=ignore)
        if not store:
            shutil.copytree(built / "empty/mlruns", target / "mlruns")
        small.forget_store()
        monkeypatch.chdir(target)
        return target

    monkeypatch.chdir(built / "project")
    with own_store():
        yield clone


@pytest.fixture
def home(clone):
    return clone()
