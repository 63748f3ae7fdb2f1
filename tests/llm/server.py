"""A scripted OpenAI-compatible endpoint on loopback.

with ScriptedServer(lambda asked: {"has_topic": True}) as server:
    LlmJudge(server.params(), tmp_path).has_topic(...)

The script gets an `Asked`, and returns the reply's fields, its text, a `Reply` or a `Raw`.
"""

import base64
import json
import threading
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from manyvoices.llm.params import LlmParams

MODEL = "scripted"


@dataclass
class Asked:
    body: dict
    headers: dict
    text: str  # of the user's message
    inputs: dict
    audio: bytes | None
    attempt: int = 0  # how often the same inputs and audio came before


@dataclass
class Reply:
    content: dict | str | None
    finish_reason: str = "stop"
    usage: dict | None = field(
        default_factory=lambda: {"prompt_tokens": 100, "completion_tokens": 20, "total_tokens": 120}
    )
    reasoning_content: str | None = None


@dataclass
class Raw:
    status: int
    body: str = ""
    headers: dict = field(default_factory=dict)


HANG = object()  # no answer until the server closes
DROP = object()  # the connection is closed with no answer


def by_shared_words(asked):
    """A script for all three of the judge's questions: those who share a long word talk."""

    def subjects(cues):
        return {word for cue in cues for word in cue.lower().split() if len(word) > 5}

    match asked.inputs:
        case {"utterances": cues}:
            return {"has_topic": bool(subjects(cues))}
        case {"first": first, "second": second}:
            shared = subjects(first) & subjects(second)
            return {"reasoning": "Compared.", "similarity": 0.9 if shared else 0.1}
    said = {who: subjects(cues) for who, cues in asked.inputs["speakers"].items()}
    return {"reasoning": "Compared."} | {
        who: next(n for n, other in enumerate(said, 1) if other == who or said[other] & words)
        for who, words in said.items()
    }


class ScriptedServer(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, script=by_shared_words, latency=0.0, key=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.latency, self.key = script, latency, key
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.asked = []
        self.closing = threading.Event()
        self._seen, self._lock = Counter(), threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def params(self, **changes):
        return LlmParams(**{"model": MODEL, "api_base": self.url, "backoff_seconds": 0} | changes)

    def note(self, body, headers):
        content = body["messages"][-1]["content"]
        parts = [{"type": "text", "text": content}] if isinstance(content, str) else content
        by_type = {part["type"]: part[part["type"]] for part in parts}
        text, sound = by_type["text"], by_type.get("input_audio")
        audio = base64.b64decode(sound["data"]) if sound else None
        asked = Asked(body, headers, text, json.JSONDecoder().raw_decode(text)[0], audio)
        with self._lock:
            same = json.dumps(asked.inputs), audio
            asked.attempt = self._seen[same]
            self._seen[same] += 1
            self.asked.append(asked)
        return asked


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # the client timed out, or was killed
            super().handle()

    def do_GET(self):
        self._send(self._refusal("/v1/models") or Raw(200, json.dumps({"data": [{"id": MODEL}]})))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        asked = self.server.note(body, {k.lower(): v for k, v in self.headers.items()})
        self.server.closing.wait(self.server.latency)
        answer = self._refusal("/v1/chat/completions", body["model"]) or self.server.script(asked)
        if answer is HANG:
            self.server.closing.wait()
        if answer is HANG or answer is DROP:
            self.close_connection = True
        else:
            self._send(answer if isinstance(answer, Raw) else _completion(answer))

    def log_message(self, *_):
        pass

    def _refusal(self, path, model=MODEL):
        given = self.headers.get("authorization")
        if self.path != path:
            return Raw(404, "Not Found")
        if self.server.key and given != f"Bearer {self.server.key}":
            return Raw(401, json.dumps({"error": {"message": f"Incorrect key: {given}"}}))
        if model != MODEL:
            return Raw(404, json.dumps({"error": {"message": f"There is no model {model}"}}))
        return None

    def _send(self, raw):
        body = raw.body.encode()
        self.send_response(raw.status)
        usual = {"content-type": "application/json", "content-length": len(body)}
        for name, value in (usual | raw.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)


def _completion(answer):
    reply = answer if isinstance(answer, Reply) else Reply(answer)
    text = json.dumps(reply.content) if isinstance(reply.content, dict) else reply.content
    message = {"role": "assistant", "content": text, "reasoning_content": reply.reasoning_content}
    choice = {"index": 0, "message": message, "finish_reason": reply.finish_reason}
    return Raw(200, json.dumps({"choices": [choice], "usage": reply.usage}))
