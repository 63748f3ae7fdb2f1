"""Promoting and submitting on every track of the `smoke` profile."""

import json
import shutil
import sys
import urllib.request
import zipfile
from pathlib import Path

import pytest
from typer.testing import CliRunner

from manyvoices.cli import app
from manyvoices.formats.mcorec import read_answers
from tests.pipeline.smoke import ABLATIONS, CONVERSATIONS_DEV, MCOREC_DEV, repro, store
from tests.tracking.server import free_port, serving

# The submission, how its dev part is scored, and by which metrics.
SUBMISSIONS = {
    "mcorec": (
        "entry.zip",
        ["mcorec", MCOREC_DEV, "manyvoices/dev"],
        ["wer", "conversation_f1", "joint_error"],
    ),
    "longform": ("entry.stm", ["tcpmer", CONVERSATIONS_DEV, "entry.dev.stm"], ["tcpmer", "der"]),
    "qa": (
        "entry.txt",
        ["qa", "outputs/smoke/qa/questions/dev.jsonl", "entry.dev.txt"],
        ["accuracy"],
    ),
}


def command(*arguments):
    done = CliRunner().invoke(app, [*arguments, "--json"], catch_exceptions=False)
    return json.loads(done.stdout)


def champion(project, track):
    client, _ = store(project, track)
    version = client.get_model_version_by_alias(track, "champion")
    return version, client.get_run(version.run_id).data.metrics


@pytest.fixture
def promoted(own_project, monkeypatch):
    monkeypatch.chdir(own_project)
    for track in ABLATIONS:
        assert command("promote", track)["outcome"] == "promoted"
    return own_project


def test_each_submission_gives_the_dev_figure_that_mlflow_shows(promoted):
    for track, (file, scoring, metrics) in SUBMISSIONS.items():
        stated = command("submit", track, "-o", file)
        if zipfile.is_zipfile(file):
            shutil.unpack_archive(file)
        scored, (version, shown) = command("score", *scoring), champion(promoted, track)
        for name in metrics:
            assert scored[name] == shown[name] == float(version.tags[f"dev.{name}"]), name
        assert stated == json.loads(Path(f"{file}.provenance.json").read_text())
        assert (stated["version"], stated["commit"]) == (version.version, version.tags["commit"])

    # Untrained models score alike whatever they write, so the words are compared too.
    for folder in Path("outputs/smoke/mcorec/results/system2/dev").iterdir():
        speakers = [file.stem for file in folder.glob("*.vtt")]
        submitted = Path("manyvoices/dev", folder.name)
        assert read_answers(submitted, speakers) == read_answers(folder, speakers)
    [answers] = Path("outputs/smoke/qa/results/tagged/dev").iterdir()
    assert Path("entry.dev.txt").read_text() == answers.read_text()


@pytest.mark.slow
def test_champions_outlast_the_store_and_a_renamed_folder_and_are_served(promoted, monkeypatch):
    def champions(project):
        found = {track: champion(project, track) for track in ABLATIONS}
        return {
            track: (v.tags["weights_and_settings"], v.tags["promoted"])
            for track, (v, _) in found.items()
        }

    before = champions(promoted)
    shutil.rmtree(promoted / "mlruns")
    assert all("-record" in stage for stage in repro(promoted))
    assert champions(promoted) == before

    renamed, port = promoted.rename(promoted.with_name("renamed")), free_port()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite:///{renamed}/mlruns/mlflow.db")
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=":")
    serve = ["mlflow", "models", "serve", "-m", "models:/mcorec@champion", "--env-manager", "local"]
    asked = {"dataframe_records": [{"path": str(renamed / MCOREC_DEV / "session_2")}]}
    request = urllib.request.Request(
        f"http://127.0.0.1:{port}/invocations",
        json.dumps(asked).encode(),
        {"Content-Type": "application/json"},
    )
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with serving(serve, port, renamed.parent), direct.open(request) as reply:
        rows = json.load(reply)["predictions"]
    scored = renamed / "outputs/smoke/mcorec/results/system2/dev/session_2"
    answers = read_answers(scored, [file.stem for file in scored.glob("*.vtt")])
    assert {row["speaker"]: row["conversation"] for row in rows} == answers.conversations
    assert sorted(filter(None, (row["text"] for row in rows))) == sorted(
        cue.text for cue in answers.transcript
    )
