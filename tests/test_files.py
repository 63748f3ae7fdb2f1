"""Writing that appears whole or not at all."""

import sys

from manyvoices.core.files import whole_folder
from tests.support import run

KILLED = """
import os, pathlib, sys
from manyvoices.core.files import whole_folder
with whole_folder(pathlib.Path(sys.argv[1])) as folder:
    (folder / "half").touch()
    os.kill(os.getpid(), 9)
"""


def test_a_killed_writer_leaves_the_old_folder_and_the_next_clears_its_draft(tmp_path):
    for name in ("model", "model-2"):
        with whole_folder(tmp_path / name) as folder:
            (folder / "old").touch()
    assert run(sys.executable, "-c", KILLED, tmp_path / "model", check=False).returncode == -9
    assert [file.name for file in (tmp_path / "model").iterdir()] == ["old"]
    assert len(list(tmp_path.glob(".partial-*"))) == 1

    with whole_folder(tmp_path / "model-2"), whole_folder(tmp_path / "model") as folder:
        (folder / "new").touch()
    assert sorted(str(p.relative_to(tmp_path)) for p in tmp_path.rglob("*")) == [
        "model",
        "model-2",
        "model/new",
    ]
