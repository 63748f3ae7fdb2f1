import shutil

from tests.support import PROJECT, run


def test_make_names_all_that_is_missing_before_it_installs(tmp_path):
    shutil.copytree(PROJECT / "scripts", tmp_path / "scripts")
    for name in ("Makefile", "requirements.lock", "pyproject.toml"):
        shutil.copy(PROJECT / name, tmp_path)
    done = run("make", "run", "PYTHON=no-such-python", cwd=tmp_path, check=False)
    assert done.returncode != 0
    assert "Missing: Python 3.11" in done.stderr
    assert "Missing: a git repository" in done.stderr
    assert not (tmp_path / ".venv").exists()
