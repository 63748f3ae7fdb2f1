"""Each request as an MLflow trace, written in batches by a thread that no call waits for."""

import base64
import json
import logging
import os
import queue
import threading
from dataclasses import dataclass
from typing import Any

from manyvoices.tracking.store import connect, experiment_id

log = logging.getLogger(__name__)
FLUSH_SECONDS = 2.0
BATCH = 200


@dataclass(frozen=True, slots=True)
class Exchange:
    task: str
    item: str
    model: str
    messages: list[dict[str, str]]  # the text only
    audio_seconds: float
    start_ns: int
    end_ns: int
    reply: str | None
    input_tokens: int | None
    output_tokens: int | None
    fault: str | None


class Tracer:
    """Spans go straight to the store. MLflow's tracing functions would need the process-wide
    tracking address changed, and they commit each trace by itself at several times the cost."""

    def __init__(self, track: str) -> None:
        self._track = track
        self._waiting: queue.SimpleQueue[Exchange] = queue.SimpleQueue()
        self._closed = threading.Event()
        self._writer = threading.Thread(target=self._write, name="llm-traces")
        self._writer.start()

    def add(self, exchange: Exchange) -> None:
        if self._writer.is_alive():
            self._waiting.put(exchange)

    def close(self) -> None:
        self._closed.set()
        self._writer.join()

    def _write(self) -> None:
        try:
            from mlflow.entities import Span
            from mlflow.tracing.client import TracingClient

            client = connect()
            experiment = experiment_id(client, self._track)
            store = TracingClient(client.tracking_uri)
            last = False
            while not last:
                last = self._closed.wait(FLUSH_SECONDS)
                while count := min(self._waiting.qsize(), BATCH):
                    spans = [Span.from_dict(_span(self._waiting.get())) for _ in range(count)]
                    store.log_spans(experiment, spans)
        except Exception as error:  # whatever is wrong with the store, the calls matter more
            log.warning("Calls are not being traced, since MLflow failed: %s", error)


def _span(exchange: Exchange) -> dict[str, Any]:
    trace = os.urandom(16)
    attributes: dict[str, Any] = {
        "mlflow.traceRequestId": f"tr-{trace.hex()}",
        "mlflow.spanType": "CHAT_MODEL",
        "mlflow.llm.model": exchange.model,
        "mlflow.spanInputs": {"messages": exchange.messages},
        "mlflow.spanOutputs": exchange.reply,
        "item": exchange.item,
        "audio_seconds": exchange.audio_seconds,
    }
    if exchange.input_tokens is not None and exchange.output_tokens is not None:
        attributes["mlflow.chat.tokenUsage"] = {
            "input_tokens": exchange.input_tokens,
            "output_tokens": exchange.output_tokens,
            "total_tokens": exchange.input_tokens + exchange.output_tokens,
        }
    return {
        "trace_id": base64.b64encode(trace).decode(),
        "span_id": base64.b64encode(os.urandom(8)).decode(),
        "parent_span_id": None,
        "name": exchange.task,
        "start_time_unix_nano": exchange.start_ns,
        "end_time_unix_nano": exchange.end_ns,
        "events": [],
        "status": {
            "code": "STATUS_CODE_ERROR" if exchange.fault else "STATUS_CODE_OK",
            "message": exchange.fault or "",
        },
        "attributes": {name: json.dumps(value) for name, value in attributes.items()},
    }
