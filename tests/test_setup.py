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


def test_what_meeteval_needs_to_build_is_named_until_it_is_installed(tmp_path):
    python = tmp_path / "python"
    python.write_text(f"#!/bin/sh\necho {tmp_path}/no-headers\n")
    python.chmod(0o755)

    def complaints():
        script = PROJECT / "scripts/requirements.sh"
        env = {"PYTHON": str(python), "CXX": "no-such-compiler"}
        return run("sh", script, cwd=tmp_path, check=False, env=env).stderr

    assert "Missing: a C++ compiler" in complaints()
    assert "Missing: Python's headers" in complaints()
    (tmp_path / ".venv/lib/python3.11/site-packages/meeteval").mkdir(parents=True)
    assert "MeetEval" not in complaints()
