"""Nothing leaves the machine unasked, and no key is kept."""

import sys

import pytest
import yaml

from tests.llm.server import ScriptedServer
from tests.pipeline.smoke import attempts, offline, store
from tests.support import run

KEY, WRONG_KEY = "planted-3f9a1c7e5b", "planted-wrong-84d2e6"


def test_the_pipeline_attempted_no_connection(untouched):
    assert attempts(untouched) == []


def test_an_attempt_would_have_been_noted(tmp_path):
    call_itself = (
        "import socket; s = socket.socket(); s.bind(('', 0)); s.connect_ex(s.getsockname())"
    )
    run(*offline(tmp_path / "project"), sys.executable, "-c", call_itself)
    assert len(attempts(tmp_path / "project")) == 1


@pytest.mark.slow
def test_a_planted_key_is_in_no_file_or_log(own_project):
    file = own_project / "params.yaml"
    tree = yaml.safe_load(file.read_text())
    track = tree["mcorec"]
    track["judgements"]["reference"]["llm"] = ["all-pairs"]
    track["groupings"]["asked"] = {"method": "pairwise", "judge": "llm", "min_similarity": 0.5}
    track["ablations"]["asked"] = {
        "decoding": "system2",
        "grouping": "asked",
        "transcripts": "reference",
        "control": True,
    }
    with ScriptedServer(key=KEY) as server:  # it quotes a wrong key in its refusal
        track["judges"]["llm"] = {"llm": server.params(api_key_env="PLANTED").model_dump()}
        file.write_text(yaml.safe_dump(tree, sort_keys=False))
        refused, done = (
            run("dvc", "repro", "mcorec-record", cwd=own_project, check=ok, env={"PLANTED": key})
            for key, ok in ((WRONG_KEY, False), (KEY, True))
        )
    assert {asked.headers["authorization"] for asked in server.asked} == {
        f"Bearer {key}" for key in (KEY, WRONG_KEY)
    }
    assert refused.returncode
    assert {one.info.status for one in store(own_project, "mcorec")[1]} == {"FAILED", "FINISHED"}

    assert "planted-" not in refused.stdout + refused.stderr + done.stdout + done.stderr
    for path in filter(lambda path: path.is_file(), own_project.rglob("*")):
        assert not any(key.encode() in path.read_bytes() for key in (KEY, WRONG_KEY)), path
