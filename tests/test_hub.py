"""`fetch` against a hub on loopback."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from huggingface_hub import constants

from manyvoices.core.hub import fetch

COMMIT = "ab" * 20
PINNED = f"some/model@{COMMIT}"
FILES = {"config.json": b"{}", "model.safetensors": b"weights"}


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        self.server.asked.append(self.path)
        oids = {name: hashlib.sha1(body).hexdigest() for name, body in FILES.items()}
        name = self.path.rpartition("/")[2]
        tree = [{"type": "file", "path": n, "size": len(FILES[n]), "oid": oids[n]} for n in FILES]
        other = tree if "/tree/" in self.path else {"id": "some/model", "sha": COMMIT}
        body = FILES.get(name, json.dumps(other).encode())
        self.send_response(200)
        self.send_header("content-length", len(body))
        self.send_header("x-repo-commit", COMMIT)
        self.send_header("etag", oids.get(name, ""))
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def asked(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as server:
        server.asked = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        address = f"http://127.0.0.1:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, address)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", address)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        yield server.asked
        server.shutdown()


@pytest.mark.parametrize("source", [PINNED, "some/model"])
def test_a_cached_model_is_silent_and_asks_nothing_but_a_download_shows(asked, capfd, source):
    folder = fetch(source, ["*.json"])
    assert "Fetching" in capfd.readouterr().err
    asked.clear()
    assert fetch(source, ["*.json"]) == folder
    assert (asked, capfd.readouterr().err) == ([], "")


@pytest.mark.parametrize("listed", [True, False])
def test_a_commit_that_is_cached_in_part_is_completed(asked, tmp_path, listed):
    fetch(PINNED, ["*.json"])
    if not listed:  # as when another library filled the cache
        next(tmp_path.glob("*/trees/*.json")).unlink()
    assert (fetch(PINNED, ["*"]) / "model.safetensors").read_bytes() == b"weights"


def test_a_branch_that_is_cached_in_part_is_completed(asked):
    fetch("some/model", ["*.json"])
    assert (fetch("some/model", ["*"]) / "model.safetensors").read_bytes() == b"weights"
