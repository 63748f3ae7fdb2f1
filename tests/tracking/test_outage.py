"""A team's server that is down, hangs or answers with errors."""

import os
import signal
import sys
import threading
import traceback
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from manyvoices.quality.lineage import Lineage
from manyvoices.tracking import store
from manyvoices.tracking.runs import record_run
from manyvoices.tracking.store import ServerAwayError, connect
from manyvoices.training.history import Phase
from tests.tracking.record import curve, eventually, record, result, runs, table, training
from tests.tracking.server import free_port, serving
from tests.tracking.staged import CURVE, phase


@pytest.fixture
def address(home, monkeypatch):
    """Points the project at a port, with credentials in the address."""
    for name in ("TRACKING_USERNAME", "TRACKING_PASSWORD", "HTTP_REQUEST_MAX_RETRIES"):
        monkeypatch.setenv(f"MLFLOW_{name}", "0")  # so that what `connect` sets is undone
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    return lambda port: monkeypatch.setenv(store.URI, f"http://ann:pass%40word@127.0.0.1:{port}")


def refusal():
    with pytest.raises(ServerAwayError) as caught:
        connect()
    assert "word" not in "".join(traceback.format_exception(caught.value))
    return str(caught.value)


def test_a_server_that_is_down_is_named_without_its_credentials(address):
    address(port := free_port())
    assert f"http://127.0.0.1:{port} does not answer" in refusal()


def test_a_server_in_trouble_is_asked_once_and_gets_the_credentials(address):
    asked = []

    class Troubled(BaseHTTPRequestHandler):
        def do_POST(self):
            asked.append(self.headers["Authorization"])
            self.send_error(503)

    with HTTPServer(("127.0.0.1", 0), Troubled) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        address(server.server_port)
        assert "status 503" in refusal()
        server.shutdown()
    assert asked == ["Basic YW5uOnBhc3NAd29yZA=="]


@pytest.mark.slow
def test_training_outlasts_an_outage_and_the_record_catches_up(home, address, monkeypatch):
    team = home.with_name("team")
    team.mkdir()
    (home / "mlruns/mlflow.db").rename(team / "mlflow.db")
    address(port := free_port())
    command = [sys.executable, "-m", "mlflow", "server", "--host", "127.0.0.1", "--workers", "1"]
    with training(follow_seconds=0) as stage, serving(command, port, team) as server:
        client = connect()
        (run,) = eventually(lambda: [one for one in runs(client) if one.data.metrics])
        os.killpg(server.pid, signal.SIGSTOP)  # it accepts connections, and never answers
        Path("go").touch()
        assert stage.wait() == 0
        with monkeypatch.context() as patch:
            patch.setattr(store, "ANSWER_SECONDS", 1)
            assert "does not answer" in refusal()
        os.killpg(server.pid, signal.SIGCONT)

        assert record(client, [phase(0.1)], "best") == [run.info.run_id]
        assert table(client) == [("best", "FINISHED")]
        assert curve(client, run.info.run_id) == CURVE
        assert run.info.artifact_uri.startswith("mlflow-artifacts:")
        assert list(team.glob("mlartifacts/**/scores_by_recording.json"))

        # More, and longer, than one request may hold.
        settings = {f"long{index}": "語" * 7000 for index in range(120)}
        large = Phase("large", settings, {"loss": [(step, 0.5) for step in range(2500)]})
        run_id = record_run(client, result("large"), [large], Lineage(), {}, Path("none"))
        assert len(curve(client, run_id, "large/loss")) == 2500
        assert client.get_run(run_id).data.params["large.long7"].endswith("2000 more characters)")
    files = [file for folder in (home, team) for file in folder.rglob("*") if file.is_file()]
    for secret in (b"pass@word", b"pass%40word"):
        assert not any(secret in file.read_bytes() for file in files)
