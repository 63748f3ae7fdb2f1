"""The local store: moved, copied, half-made, and first used by several processes at once."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from mlflow.tracking._tracking_service.utils import _artifact_repos_cache

from manyvoices.core.errors import InputError
from manyvoices.tracking.store import connect, experiment_id, local_store
from tests.support import run


def with_a_champion(client, track="qa"):
    """Stored as 0.2.0 stored it, under absolute paths."""
    run_id = client.create_run(experiment_id(client, track)).info.run_id
    client.log_text(run_id, "scores", "scores.txt")
    model = client.create_logged_model(experiment_id(client, track), source_run_id=run_id)
    Path("weights.txt").write_text("weights")
    client.log_model_artifact(model.model_id, "weights.txt")
    client.create_registered_model(track)
    client.create_model_version(track, model.artifact_location, run_id, model_id=model.model_id)
    client.set_registered_model_alias(track, "champion", "1")
    return run_id


def listing(folder):
    return {path: path.stat().st_mtime_ns for path in folder.rglob("*")}


def test_a_copied_store_keeps_its_files_and_leaves_the_original_alone(home, monkeypatch):
    run_id = with_a_champion(connect())
    copy = shutil.copytree(home, home.with_name("copy 100% [é]?"), symlinks=True)
    before = listing(home)
    monkeypatch.chdir(copy)
    _artifact_repos_cache.clear()  # as in a new process
    client = connect()
    client.log_text(run_id, "more", "more.txt")
    client.log_text(client.create_run(experiment_id(client, "qa")).info.run_id, "new", "new.txt")
    assert listing(home) == before
    assert {one.path for one in client.list_artifacts(run_id)} >= {"more.txt", "scores.txt"}
    assert client.get_model_version_download_uri("qa", "1").startswith(copy.as_uri())
    with closing(sqlite3.connect(copy / "mlruns/mlflow.db")) as stored:
        assert not any(home.as_uri() in line or str(home) in line for line in stored.iterdump())


@pytest.mark.slow
def test_plain_mlflow_finds_the_champion_in_a_renamed_folder(home):
    run_id = with_a_champion(connect())
    renamed = home.rename(home.with_name("renamed"))
    script = f"""
import pathlib, sys, mlflow
print(pathlib.Path(mlflow.artifacts.download_artifacts("models:/qa@champion"), "weights.txt").read_text())
mlflow.MlflowClient().log_text("{run_id}", "more", "more.txt")
assert "manyvoices" not in sys.modules
"""  # noqa: E501
    assert run(sys.executable, "-c", script, cwd=renamed).stdout.strip() == "weights"
    assert list(renamed.rglob("more.txt"))
    assert not home.exists()


def test_artifacts_kept_elsewhere_on_purpose_stay_there(home, tmp_path):
    elsewhere = str(tmp_path / "notebooks/mlruns/1")
    connect().create_experiment("own", elsewhere)
    assert connect().get_experiment_by_name("own").artifact_location == elsewhere


def test_a_temporary_workspace_uses_the_projects_store(home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DVC_ROOT", str(home))
    assert local_store() == home / "mlruns"
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "sqlite:///mlruns/mlflow.db")
    assert local_store() == home / "mlruns"


def test_a_damaged_store_is_named_and_kept(home):
    (home / "mlruns/mlflow.db").write_text("not a database, " * 100)
    with pytest.raises(InputError, match=r"Cannot read .*mlflow\.db"):
        connect()
    assert (home / "mlruns/mlflow.db").read_text().startswith("not a database")


@pytest.mark.slow
def test_several_processes_replace_a_half_made_store(tmp_path):
    (tmp_path / "mlruns").mkdir()
    with closing(sqlite3.connect(tmp_path / "mlruns/mlflow.db")) as stored:
        stored.execute("CREATE TABLE experiments (experiment_id INTEGER)")
    script = "from manyvoices.tracking.store import *; print(experiment_id(connect(), 'qa'))"
    command = [sys.executable, "-c", script]
    started = [subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) for _ in range(2)]
    assert [process.communicate()[0].strip() for process in started] == [b"1", b"1"]
