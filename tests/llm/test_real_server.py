"""The judge against `transformers serve`. A 135M model judges badly, so this tests the protocol."""

import os
import shutil
import socket
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

import pytest

from manyvoices.core.errors import InputError
from manyvoices.core.hub import fetch
from manyvoices.grouping.llm_judge import LlmJudge
from manyvoices.llm.endpoint import reachable
from manyvoices.llm.params import LlmParams
from manyvoices.tracking.store import connect, experiment_id

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
ROOM = {
    "a": ["The train to Paris leaves at nine."],
    "b": ["Then we should book the train tickets today."],
    "c": ["This soup needs more salt and pepper."],
}


@pytest.fixture
def params():
    program = shutil.which("transformers", path=Path(sys.executable).parent)
    if not (program and find_spec("fastapi") and find_spec("uvicorn")):
        pytest.skip("needs transformers[serving]")
    model = str(fetch(MODEL, ["*.json", "model.safetensors"]))
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    params = LlmParams(
        model=model,
        api_base=f"http://127.0.0.1:{port}/v1",
        max_tokens=100,
        concurrency=2,
        attempts=1,
    )
    command = [program, "serve", model, "--host=127.0.0.1", f"--port={port}", "--device=cpu"]
    with subprocess.Popen(command, env=os.environ | {"HF_HUB_OFFLINE": "1"}) as server:
        try:
            wait_for(server, params)
            yield params
        finally:
            server.kill()


def wait_for(server, params):
    for _ in range(300):
        assert server.poll() is None, "the server stopped"
        try:
            return reachable(params)
        except InputError:
            time.sleep(1)
    return reachable(params)


@pytest.mark.slow
def test_every_reply_is_either_valid_and_cached_or_refused(params, tmp_path, monkeypatch):
    monkeypatch.setenv("DVC_ROOT", str(tmp_path))
    judge, refusals = LlmJudge(params, track="mcorec"), []
    for method in (judge.has_topic, judge.similarity, judge.joint):
        try:
            method([ROOM])
        except InputError as error:
            refusals.append(str(error))

    client = connect()
    traces = client.search_traces(locations=[experiment_id(client, "mcorec")])
    assert len(traces) == 3 + 3 + 1
    for trace in traces:
        span = trace.data.spans[0]
        print(span.name, span.status.description or "valid", repr(span.outputs))
        assert span.outputs
        assert trace.info.token_usage["input_tokens"] > 100
        assert 0 < trace.info.token_usage["output_tokens"] <= params.max_tokens
    valid = sum(trace.info.state.value == "OK" for trace in traces)
    assert len(list((tmp_path / "outputs/llm-cache").rglob("*.json"))) == valid
    assert bool(refusals) == (valid < len(traces))
    assert all("no usable reply" in refusal for refusal in refusals)
