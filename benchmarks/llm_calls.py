"""The hybrid grouping's calls for 25 recordings of 6 speakers, against a server that takes 0.5 s.

One side has the default settings and traces into a new MLflow store. The other makes the same
calls one by one, with no tracing, which takes about 4.5 minutes.
"""

import contextlib
import os
import random
import tempfile
import time
from pathlib import Path
from unittest import mock

from manyvoices.grouping.llm_judge import LlmJudge
from manyvoices.tracking.store import connect, experiment_id
from tests.llm.server import ScriptedServer

RECORDINGS, SPEAKERS, CUES, LATENCY_SECONDS = 25, 6, 60, 0.5


def transcripts() -> list[dict[str, list[str]]]:
    rng = random.Random(0)

    def cue() -> str:
        return " ".join(f"word{rng.randrange(1000):03}" for _ in range(8))

    return [
        {f"spk_{n}": [cue() for _ in range(CUES)] for n in range(SPEAKERS)}
        for _ in range(RECORDINGS)
    ]


def timed(judge: LlmJudge, server: ScriptedServer) -> tuple[float, int, object]:
    recordings, before, start = transcripts(), len(server.asked), time.perf_counter()
    answers = judge.has_topic(recordings), judge.similarity(recordings)
    return time.perf_counter() - start, len(server.asked) - before, answers


def run(_device: object) -> dict[str, float]:
    with (
        tempfile.TemporaryDirectory() as folder,
        contextlib.chdir(folder),
        mock.patch.dict(os.environ, DVC_ROOT=folder, MLFLOW_TRACKING_URI=""),
        ScriptedServer(latency=LATENCY_SECONDS) as server,
    ):
        judge = LlmJudge(server.params(), track="mcorec")
        seconds, calls, answers = timed(judge, server)
        rerun_seconds, rerun_calls, again = timed(judge, server)
        one_by_one = LlmJudge(server.params(concurrency=1), Path("serial"))
        serial_seconds, serial_calls, serial = timed(one_by_one, server)
        assert answers == again == serial
        assert calls == serial_calls
        client = connect()
        traces = client.search_traces(
            locations=[experiment_id(client, "mcorec")], max_results=1000, include_spans=False
        )
    return {
        "calls": calls,
        "traces": len(traces),
        "seconds": seconds,
        "serial_seconds": serial_seconds,
        "speedup": serial_seconds / seconds,
        "rerun_calls": rerun_calls,
        "rerun_seconds": rerun_seconds,
    }
