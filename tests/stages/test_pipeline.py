"""The `smoke` profile through real DVC and MLflow. Tests leave it as they find it."""

import json
import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest
from mlflow import MlflowClient

from manyvoices.formats.vtt import read_vtt
from tests.support import run, workspace

DEV = "outputs/smoke/corpus/mcorec/dev"
ABLATIONS = {"system2", "per-asd-segment"}
ALWAYS = {"check", "mcorec-record"}


def stages_run(done):
    return set(re.findall(r"Running stage '(.+)'", done.stdout))


def store(project):
    uri = f"sqlite:///{project}/mlruns/mlflow.db"
    client = MlflowClient(uri, uri)
    return client, client.search_runs([client.get_experiment_by_name("mcorec").experiment_id])


@contextmanager
def edited(path, old, new):
    before = path.read_text()
    assert old in before
    path.write_text(before.replace(old, new, 1))
    try:
        yield
    finally:
        path.write_text(before)


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    folder = workspace(tmp_path_factory.mktemp("my project"), "smoke")
    run("dvc", "repro", cwd=folder)
    return folder


def test_runs_tell_the_whole_story(project):
    client, runs = store(project)
    table = json.loads(run("manyvoices", "compare", "--json", cwd=project).stdout)
    assert {row["ablation"] for row in table} == {one.info.run_name for one in runs} == ABLATIONS
    for row in table:
        [one] = [one for one in runs if one.info.run_name == row["ablation"]]
        assert one.info.status == "FINISHED"
        assert row["metrics"] == {name: one.data.metrics[name] for name in row["metrics"]}
        assert {"wer", "conversation_f1", "joint_error", "wer_cleaned"} <= row["metrics"].keys()
        assert (
            one.data.metrics["wer_low"] <= one.data.metrics["wer"] <= one.data.metrics["wer_high"]
        )
        assert one.data.params["finetune.schedule.steps"] == "4"
        assert one.data.tags["mlflow.source.git.commit"] in run("git", "log", cwd=project).stdout
        assert len(client.get_metric_history(one.info.run_id, "backbone/loss")) == 4
        assert len(client.get_metric_history(one.info.run_id, "finetune/selection_error")) == 2
        datasets = {
            used.dataset.name for used in client.get_run(one.info.run_id).inputs.dataset_inputs
        }
        assert datasets == {"clips", "train-clean", "ami", "dev"}
        assert "scores_by_recording.json" in [
            f.path for f in client.list_artifacts(one.info.run_id)
        ]
    assert "system2.json" in run("dvc", "metrics", "show", cwd=project).stdout


def test_outputs_hold_no_run_id_or_absolute_path(project):
    forbidden = [str(project), *(one.info.run_id for one in store(project)[1])]
    for path in (project / "outputs").rglob("*.json*"):
        assert not any(text in path.read_text() for text in forbidden), path


def test_the_candidate_gives_the_pipelines_words_in_a_new_process(project, tmp_path):
    script = f"""
import mlflow, pandas
model = mlflow.pyfunc.load_model("models:/mcorec@candidate")
print(model.predict(pandas.DataFrame({{"path": ["{project / DEV}"]}})).to_json(orient="records"))
"""
    tracking = {"MLFLOW_TRACKING_URI": f"sqlite:///{project}/mlruns/mlflow.db"}
    rows = json.loads(run(sys.executable, "-c", script, cwd=tmp_path, env=tracking).stdout)
    run("manyvoices", "transcribe", DEV, "-o", tmp_path / "out", cwd=project)

    def cues(folder):
        files = sorted(folder.glob("*/*.vtt"))
        return [
            (f.parent.name, f.stem, c.start, c.text) for f in files for c in read_vtt(f, f.stem)
        ]

    served = [(r["recording"], r["speaker"], r["start"], r["text"]) for r in rows if r["text"]]
    assert served
    assert (
        served
        == cues(tmp_path / "out")
        == cues(project / "outputs/smoke/mcorec/results/system2/dev")
    )
    assert len({(row["recording"], row["speaker"]) for row in rows}) == 8

    scored = run("manyvoices", "score", "mcorec", DEV, tmp_path / "out", "--json", cwd=project)
    metrics = json.loads((project / "outputs/smoke/mcorec/metrics/system2.json").read_text())
    assert json.loads(scored.stdout)["joint_error"] == metrics["joint_error"]


def test_an_unknown_model_lists_the_known_ones(project, tmp_path):
    done = run(
        "manyvoices", "transcribe", DEV, "-o", tmp_path, "--model", "best", cwd=project, check=False
    )
    assert done.returncode == 1
    assert "Aliases: candidate. Versions: [1]" in done.stderr


def test_a_second_run_builds_nothing_and_records_nothing(project):
    assert stages_run(run("dvc", "repro", cwd=project)) == {"mcorec-record"}
    client, runs = store(project)
    assert (len(runs), len(client.search_model_versions())) == (2, 1)


def test_a_misspelt_key_stops_the_run_before_any_output_is_touched(project):
    with edited(project / "params.yaml", "clip_norm", "clip_nrom"):
        done = run("dvc", "repro", cwd=project, check=False)
    assert done.returncode != 0
    assert "mcorec.optimiser.clip_nrom: unknown key" in done.stderr
    assert stages_run(done) == {"check"}
    assert stages_run(run("dvc", "repro", cwd=project)) <= ALWAYS


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("params.yaml", "min_similarity: 0.7", "min_similarity: 0.5"),
        ("src/manyvoices/grouping/overlap.py", "LONGEST_RUN = 250", "LONGEST_RUN = 250 + 0"),
    ],
)
def test_a_change_to_grouping_only_scores_again(project, file, old, new):
    targets = [f"mcorec-score@{name}" for name in ABLATIONS]
    with edited(project / file, old, new):
        assert stages_run(run("dvc", "repro", *targets, cwd=project)) == {"check", *targets}
    assert stages_run(run("dvc", "repro", cwd=project)) <= ALWAYS


def test_a_planted_leak_stops_the_pipeline(project):
    leaked = shutil.copytree(project / "outputs/smoke/corpus/mcorec/train", project / "leaked")
    shutil.copytree(project / DEV / "session_2", leaked / "session_99")
    with edited(project / "params.yaml", "outputs/smoke/corpus/mcorec/train", "leaked"):
        done = run("dvc", "repro", cwd=project, check=False)
    assert "train/session_99 has the very sound of dev/session_2" in done.stderr
    assert done.stderr.strip().endswith("exited with 1")
    assert "mcorec-validate" in stages_run(done)
    assert not any(stage.startswith(("mcorec-set", "mcorec-tune")) for stage in stages_run(done))
    assert stages_run(run("dvc", "repro", cwd=project)) <= ALWAYS


@pytest.mark.slow
def test_the_ui_shows_the_runs_and_the_candidate(project):
    from playwright.sync_api import expect, sync_playwright

    browser_path = shutil.which("chromium") or shutil.which("google-chrome")
    if not browser_path:
        pytest.skip("needs Chromium on PATH")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    address, (_, runs) = f"http://127.0.0.1:{port}", store(project)
    command = [Path(sys.executable).with_name("manyvoices"), "ui", "--port", str(port)]
    with subprocess.Popen(command, cwd=project, start_new_session=True) as server:
        try:
            wait_for(f"{address}/health", server)
            with sync_playwright() as playwright:
                page = playwright.chromium.launch(executable_path=browser_path).new_page()
                page.goto(f"{address}/#/experiments/{runs[0].info.experiment_id}/runs")
                for name in ABLATIONS:
                    expect(page.get_by_role("link", name=name).first).to_be_visible(timeout=60_000)
                page.goto(f"{address}/#/models/mcorec")
                expect(page.get_by_text("candidate").first).to_be_visible(timeout=60_000)
        finally:
            os.killpg(server.pid, signal.SIGTERM)


def wait_for(url, server):
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(240):
        assert server.poll() is None
        with suppress(OSError), direct.open(url, timeout=5):
            return
        time.sleep(0.5)
    pytest.fail(f"{url} did not come up")


def test_a_deleted_record_comes_back_without_training(project):
    before = {one.info.run_name: one.data.metrics for one in store(project)[1]}
    shutil.rmtree(project / "mlruns")
    assert stages_run(run("dvc", "repro", cwd=project)) == {"mcorec-record"}
    # MLflow keeps one connection for each address, and that one's file is gone.
    copy = shutil.copytree(project / "mlruns", project / "copy/mlruns").parent
    client, runs = store(copy)
    assert {one.info.run_name: one.data.metrics for one in runs} == before
    assert client.get_model_version_by_alias("mcorec", "candidate").tags["ablation"] == "system2"
