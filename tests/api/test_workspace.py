import json
import os
from importlib import util
from pathlib import Path

import pytest

import manyvoices
from manyvoices import InputError
from manyvoices.core.params import ParamsFile
from manyvoices.stages import installed, profiles, template
from tests.support import PROJECT, run


@pytest.fixture(autouse=True)
def nobody(tmp_path, monkeypatch):
    """A user with no git identity, in an empty folder."""
    monkeypatch.chdir(tmp_path)
    (config := tmp_path.with_suffix(".gitconfig")).write_text("[user]\nuseConfigOnly = true\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(config))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    for name in [name for name in os.environ if name.startswith(("GIT_AUTHOR", "GIT_COMMITTER"))]:
        monkeypatch.delenv(name)


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def release(monkeypatch, **changes):
    """Install a release in which these files differ."""
    files = template.release_files() | changes
    kept = {name: content for name, content in files.items() if content is not None}
    monkeypatch.setattr(template, "release_files", lambda: kept)
    monkeypatch.setattr(template, "graph", lambda: kept["dvc.yaml"])


def test_a_workspace_is_committed_whole_and_code_is_the_package(monkeypatch):
    made = manyvoices.init("my work", "smoke")
    monkeypatch.chdir("my work")
    assert made.committed
    assert run("git", "status", "--porcelain").stdout == ""
    assert "analytics = false" in Path(".dvc/config").read_text()
    assert all(Path("docs", page.name).exists() for page in (PROJECT / "docs").iterdir())
    assert ParamsFile().get("profile", str) == "smoke"
    for name in profiles.names():
        profiles.activate(name)
        assert ParamsFile().get("code", Path).resolve() == PROJECT / "src/manyvoices"
    assert run("git", "grep", "-F", PROJECT, check=False).stdout == ""


@pytest.mark.parametrize("name", ["params.yaml", "docs/llm.md", "docs", "outputs/mine", "data"])
def test_nothing_is_written_where_a_file_is_in_the_way(name):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("mine")
    with pytest.raises(InputError, match=f"these exist: {name.removesuffix('/mine')}"):
        manyvoices.init(".")
    assert contents(".") == {Path(name): b"mine"}


def test_an_unknown_profile_makes_no_folder():
    with pytest.raises(InputError, match=r"no profile .*Choose from .*demo"):
        manyvoices.init("new", "dmeo")
    assert not Path("new").exists()


@pytest.mark.parametrize("folder", [".", "deep/inside"])
def test_a_repository_of_the_users_keeps_its_files_and_history(folder):
    run("git", "init", "--quiet")
    Path("README.md").write_text("mine")
    Path(".gitignore").write_text("*.log")
    assert not manyvoices.init(folder).committed
    assert Path("README.md").read_text() == "mine"
    assert list(Path().rglob(".git")) == [Path(".git")]
    assert run("git", "ls-files").stdout == ""
    ignored = ["a.log", "data", "outputs/a", "mlruns/mlflow.db", ".dvc/cache"]
    assert run("git", "check-ignore", *ignored, cwd=folder).stdout.split() == ignored


def test_a_folder_that_the_users_repository_ignores_gets_its_own():
    run("git", "init", "--quiet")
    Path(".gitignore").write_text("scratch/\n")
    assert manyvoices.init("scratch/work").committed


@pytest.mark.parametrize(("profile", "is_needed"), [("demo", True), ("paper", False)])
def test_a_missing_extra_is_named_at_once(monkeypatch, caplog, profile, is_needed):
    find = util.find_spec
    monkeypatch.setattr(util, "find_spec", lambda name: None if name == "piper" else find(name))
    assert bool(manyvoices.init("new", profile).missing) == is_needed
    assert ("pip install 'piper-tts[alignment]" in caplog.text) == is_needed


def test_a_new_graph_stops_the_pipeline_until_the_upgrade(monkeypatch):
    manyvoices.init(".")
    demo = Path("pipelines/demo.yaml").read_bytes() + b"seed: 7\n"
    changes = {"dvc.yaml": b"stages: {}\n", "pipelines/demo.yaml": demo, "docs/llm.md": None}
    release(monkeypatch, **changes)
    with pytest.raises(InputError, match="--upgrade"):
        installed.run(ParamsFile())

    done = manyvoices.upgrade()
    assert done.written == ["dvc.yaml", "pipelines/demo.yaml", "params.yaml"]
    assert done.removed == ["docs/llm.md"]
    assert ParamsFile().get("seed", int) == 7
    installed.run(ParamsFile())
    assert manyvoices.upgrade().written == []


def test_an_upgrade_keeps_every_edit(monkeypatch):
    manyvoices.init(".")
    edited = ["dvc.yaml", "params.yaml", "pipelines/clips.yaml", "docs/llm.md"]
    for name in edited:
        Path(name).write_text(Path(name).read_text() + "mine: 1\n")
    release(monkeypatch, **{"dvc.yaml": b"stages: {}\n", "docs/llm.md": None})

    assert manyvoices.upgrade().offered == ["dvc.yaml"]
    assert all(Path(name).read_text().endswith("mine: 1\n") for name in edited)
    with pytest.raises(InputError, match="Carry your edits"):
        installed.run(ParamsFile())
    Path("dvc.yaml.new").replace("dvc.yaml")
    installed.run(ParamsFile())


def test_an_upgrade_removes_nothing_outside_the_workspace():
    manyvoices.init("work")
    Path("notes").write_text("mine")
    record = json.loads((file := Path("work", template.RECORD)).read_text())
    record["files"]["../notes"] = template.digest(b"mine")
    file.write_text(json.dumps(record))
    assert manyvoices.upgrade("work").removed == []
    assert Path("notes").exists()
