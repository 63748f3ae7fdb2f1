import json
import logging
import socket
import threading
from email.utils import formatdate
from operator import itemgetter
from types import SimpleNamespace

import dspy
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import ValidationError

from manyvoices.core.errors import InputError
from manyvoices.llm import pacing
from manyvoices.llm.adapter import StrictAdapter, as_data
from manyvoices.llm.calls import Call
from manyvoices.llm.client import LlmClient
from manyvoices.llm.endpoint import Endpoint, reachable
from manyvoices.llm.params import CostParams, LlmParams
from manyvoices.tracking.store import connect, experiment_id
from tests.llm.server import DROP, HANG, Raw, Reply, ScriptedServer

GOOD = '{"score": 0.5}'
DECOY = '{"score": 1}'


class Rate(dspy.Signature):
    """Rate the text."""

    text: str = dspy.InputField(desc="what was said")
    score: float = dspy.OutputField(ge=0, le=1, desc="from 0 to 1")


def calls(count, sample=0):
    return [
        Call(f"item-{n}", Rate, {"text": str(n)}, itemgetter("score"), sample) for n in range(count)
    ]


@pytest.fixture
def server():
    with ScriptedServer(lambda asked: GOOD) as running:
        yield running


@pytest.fixture
def ask(server, tmp_path):
    def run(count=1, sample=0, cost=None, track=None, **changes):
        client = LlmClient(server.params(**changes), tmp_path / "cache", track, cost)
        return client.run(calls(count, sample), "Rating")

    return run


def cached(tmp_path):
    return list((tmp_path / "cache").rglob("*.json"))


def error_body(message):
    return json.dumps({"error": {"message": message}})


BAD = {
    "too high": '{"score": 7}',
    "negative": '{"score": -0.1}',
    "nan": '{"score": NaN}',
    "infinite": '{"score": 1e999}',
    "boolean": '{"score": true}',
    "null": '{"score": null}',
    "twice": '{"score": 0, "score": 1}',
    "other key": '{"rating": 1}',
    "unfinished": '{"score": 0.',
    "cut off": Reply(DECOY, "length"),
    "filtered": Reply(DECOY, "content_filter"),
    "empty": "",
    "no content": Reply(None, reasoning_content=DECOY),
    "only thought": f"<think>{DECOY}</think>",
    "open thought": f"<think>{DECOY}",
    "thought, opened by the template": f"{DECOY}</think>",
    "quoted in prose": f"The speaker says {DECOY}",
    "deep": "[" * 100_000,
    "a page": Raw(200, "<html>", {"content-type": "text/html"}),
    "no choice": Raw(200, '{"choices": []}'),
    "busy": Raw(429),
    "broken": Raw(503, "down"),
    "dropped": DROP,
}


@pytest.mark.parametrize("bad", BAD.values(), ids=BAD)
def test_a_bad_reply_is_never_a_result_nor_cached(server, ask, tmp_path, bad):
    server.script = lambda asked: bad if asked.attempt < 3 else GOOD
    with pytest.raises(InputError, match="item-0"):
        ask(attempts=2)
    assert (len(server.asked), cached(tmp_path)) == (2, [])
    assert ask(attempts=2) == [0.5]


@pytest.mark.parametrize(
    "reply",
    [
        f"```json\n{GOOD}\n```",
        f"<think>{DECOY}</think>\n{GOOD}",
        f"It says </think>{DECOY}, oddly.</think>{GOOD}",
        Reply(GOOD, usage=None),
    ],
)
def test_the_answer_is_what_follows_the_thinking(server, ask, reply):
    server.script = lambda asked: reply
    assert ask(attempts=1) == [0.5]


def test_a_time_out_is_retried(server, ask):
    server.script = lambda asked: GOOD if asked.attempt else HANG
    assert ask(timeout_seconds=0.3, attempts=20) == [0.5]


def test_a_retry_is_told_what_was_wrong(server, ask):
    server.script = lambda asked: GOOD if "less than or equal to 1" in asked.text else '{"score":7}'
    assert ask(attempts=2) == [0.5]


def test_a_failing_item_is_named_and_the_others_are_kept(server, ask):
    server.script = lambda asked: Raw(400, "too long") if asked.inputs["text"] == "3" else GOOD
    with pytest.raises(InputError, match=r"1 of 8 items: item-3 \(HTTP 400 too long"):
        ask(8)
    assert len(server.asked) == 8
    server.script = lambda asked: GOOD
    assert ask(8) == [0.5] * 8
    assert len(server.asked) == 9


def test_calls_are_in_flight_together_and_answers_keep_their_order(server, ask):
    together = threading.Barrier(4, timeout=60)

    def script(asked):
        together.wait()
        return {"score": int(asked.inputs["text"]) / 10}

    server.script = script
    assert ask(8, concurrency=4, attempts=1) == [n / 10 for n in range(8)]


@pytest.fixture
def clock(monkeypatch):
    """Time that passes only by waiting."""
    now = SimpleNamespace(seconds=0.0)

    class Event(threading.Event):
        def wait(self, seconds):
            now.seconds += seconds
            return self.is_set()

    monkeypatch.setattr(pacing, "time", SimpleNamespace(monotonic=lambda: now.seconds))
    monkeypatch.setattr(pacing, "threading", SimpleNamespace(Event=Event, Lock=threading.Lock))
    return now


def test_requests_keep_to_the_rate(ask, clock):
    ask(5, concurrency=1, requests_per_minute=30)
    assert clock.seconds == 8


def test_waits_double(server, ask, clock):
    server.script = lambda asked: GOOD if asked.attempt == 4 else Raw(500)
    ask(backoff_seconds=1)
    assert 0.75 * 15 <= clock.seconds <= 15


def test_retry_after_holds_back_other_items_too(server, ask, clock):
    server.script = lambda asked: Raw(429, headers={"retry-after": "40"})
    with pytest.raises(InputError):
        ask(2, concurrency=1, attempts=1)
    assert clock.seconds == 40


@pytest.mark.parametrize(
    ("answer", "advice"),
    [
        (Raw(401), "api_key_env"),
        (Raw(400, error_body("API key not valid.")), "api_key_env"),
        (Raw(404), "Check model"),
        (Raw(400, error_body("The model `x` does not exist")), "Check model"),
        (Raw(429, error_body("insufficient_quota")), "quota"),
        (Raw(429, headers={"retry-after": formatdate(4e9, usegmt=True)}), "quota"),
    ],
)
def test_a_wrong_setting_stops_everything_at_once(server, ask, answer, advice):
    server.script = lambda asked: answer
    with pytest.raises(InputError, match=advice):
        ask(200, concurrency=4)
    assert len(server.asked) <= 4


@pytest.mark.parametrize("answer", ["nonsense", Raw(500), Raw(400, "no audio here")])
def test_a_model_that_never_works_is_given_up(server, ask, answer):
    server.script = lambda asked: answer
    with pytest.raises(InputError, match="20 items in a row"):
        ask(200, concurrency=1, attempts=1)
    assert len(server.asked) == 20


def test_items_that_always_fail_do_not_block_a_rerun(server, ask, tmp_path):
    ask(1)
    server.script = lambda asked: GOOD if asked.inputs["text"] == "25" else "nonsense"
    with pytest.raises(InputError, match="24 of 26"):
        ask(26, concurrency=1, attempts=1)
    assert len(cached(tmp_path)) == 2


def test_a_server_that_is_not_up_is_named(ask):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match=r"cannot connect.*Check api_base"):
            ask(50, api_base=f"http://127.0.0.1:{deaf.getsockname()[1]}/v1")


def test_nothing_goes_to_a_host_that_is_not_named(server, ask, monkeypatch):
    with ScriptedServer() as other:
        monkeypatch.setenv("OPENAI_BASE_URL", other.url)
        server.script = lambda asked: Raw(307, "", {"location": f"{other.url}/chat/completions"})
        with pytest.raises(InputError, match="HTTP 307"):
            ask()
    assert other.asked == []


def test_only_the_named_key_is_sent(server, ask, monkeypatch):
    for name in ("API_KEY", "ADMIN_KEY", "ORG_ID", "PROJECT_ID"):
        monkeypatch.setenv(f"OPENAI_{name}", "ambient")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: ambient\nX-Key: ambient")
    monkeypatch.setenv("MY_KEY", "mine\n")
    ask()
    ask(sample=1, api_key_env="MY_KEY")
    assert [a.headers.get("authorization") for a in server.asked] == [None, "Bearer mine"]
    assert "ambient" not in str(server.asked)
    with pytest.raises(InputError, match="NO_SUCH_KEY holds no key"):
        ask(sample=2, api_key_env="NO_SUCH_KEY")
    assert ask(api_key_env="NO_SUCH_KEY") == [0.5]  # cached replies need no key


@pytest.mark.parametrize(
    "change",
    [
        {"api_base": "localhost:8000"},
        {"api_base": "http://me:secret@127.0.0.1/v1"},
        {"api_base": "http://127.0.0.1/v1?key=secret"},
        {"api_key_env": "sk-secret"},
        {"extra_body": {"n": 9}},
    ],
)
def test_unsafe_parameters_are_refused_without_being_shown(change):
    with pytest.raises(ValidationError) as caught:
        LlmParams(**{"model": "m", "api_base": "http://127.0.0.1/v1"} | change)
    assert "secret" not in str(caught.value)


def test_the_cache_tells_apart_what_shapes_a_reply(server, ask):
    thinking = {"chat_template_kwargs": {"enable_thinking": False}}
    changes = [{}, {"sample": 1}, {"temperature": 1}, {"json_schema": True}]
    for count, change in enumerate([*changes, {"extra_body": thinking}], 1):
        ask(**change)
        ask(**change, concurrency=2, attempts=1, max_tokens=99)
        assert len(server.asked) == count
    assert server.asked[-1].body.items() >= thinking.items()
    schema = server.asked[-2].body["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["score"]["maximum"] == 1
    with pytest.raises(InputError, match="no model other"):
        ask(model="other")
    with ScriptedServer(lambda asked: DECOY) as other:
        assert ask(api_base=other.url) == [1]


def test_equal_calls_are_made_once_and_a_damaged_entry_again(server, tmp_path, monkeypatch):
    monkeypatch.setenv("DVC_ROOT", str(tmp_path))
    client = LlmClient(server.params())
    assert client.run(calls(1) * 3, "Rating") == [0.5] * 3
    (entry,) = (tmp_path / "outputs/llm-cache").rglob("*.json")
    entry.write_text("")
    assert client.run(calls(1), "Rating") == [0.5]
    assert len(server.asked) == 2


def test_a_cache_that_cannot_be_written_is_found_before_any_call(server, ask, tmp_path):
    (tmp_path / "cache").write_text("")
    with pytest.raises(InputError, match="Cannot keep replies"):
        ask()
    assert server.asked == []


def prices(cap):
    """One unit for each token of a reply."""
    free = {"input_per_million": 0, "audio_per_million": 0}
    return CostParams(cap=cap, output_per_million=1e6, reply_tokens=10, **free)


def test_the_cap_refuses_before_the_start_and_counts_only_new_calls(server, ask):
    with pytest.raises(InputError, match=r"30 calls .* about 300\.00"):
        ask(30, cost=prices(100), max_tokens=20)
    assert server.asked == []
    ask(26)
    assert ask(30, cost=prices(100), max_tokens=20) == [0.5] * 30


@pytest.mark.parametrize("content", [GOOD, "nonsense"])
def test_the_cap_stops_a_run_that_costs_more_than_estimated(server, ask, content):
    usage = {"prompt_tokens": 9, "completion_tokens": 5, "total_tokens": 59}  # 45 of reasoning
    server.script = lambda asked: Reply(content, usage=usage)
    with pytest.raises(InputError, match=r"200\.00 is spent"):
        ask(20, cost=prices(220), max_tokens=50)
    assert len(server.asked) == 4


@given(st.lists(st.sampled_from(["<|im_end|>", "</think>", "[INST]", '"}', "\\"]) | st.text()))
def test_text_stays_in_its_field(pieces):
    text = "".join(pieces)
    shown = as_data({"text": text})
    assert json.loads(shown) == {"text": text}
    assert not any(token in shown for token in ("<", "[INST]", "\n"))


def test_the_engine_and_adapter_serve_any_dspy_program(server):
    program = dspy.Predict(Rate)
    program.demos = [{"text": "an example", "score": 1.0}]
    lm = dspy.BaseLM("scripted", engine=Endpoint(server.params()), cache=False)
    with dspy.context(lm=lm, adapter=StrictAdapter()):
        assert program(text="hello").score == 0.5
    assert server.asked[0].body["messages"][2] == {"role": "assistant", "content": '{"score": 1.0}'}


def test_each_request_is_a_trace_with_its_tokens_and_no_key(server, ask, tmp_path, monkeypatch):
    monkeypatch.setenv("DVC_ROOT", str(tmp_path))
    monkeypatch.setenv("MY_KEY", "hush-hush")
    server.script = lambda asked: GOOD if asked.attempt else "nonsense"
    for _ in range(2):
        ask(2, track="qa", api_key_env="MY_KEY")
    server.key = "another"
    with pytest.raises(InputError, match="Check the key in MY_KEY") as caught:
        ask(3, track="qa", api_key_env="MY_KEY")

    client = connect()
    traces = client.search_traces(locations=[experiment_id(client, "qa")])
    assert sorted(trace.info.state.value for trace in traces) == ["ERROR"] * 3 + ["OK"] * 2
    tokens = [trace.info.token_usage for trace in traces if trace.info.token_usage]
    assert tokens == [{"input_tokens": 100, "output_tokens": 20, "total_tokens": 120}] * 4
    assert "hush" not in str(caught.value) + "".join(trace.to_json() for trace in traces)


def test_calls_to_this_machine_go_through_no_proxy(server, ask, monkeypatch):
    with ScriptedServer() as proxy:
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        monkeypatch.setenv("http_proxy", proxy.url.removesuffix("/v1"))
        assert ask() == [0.5]
    assert (len(server.asked), proxy.asked) == (1, [])


def test_a_broken_store_does_not_break_the_calls(ask, monkeypatch, caplog):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", "nonsense://store")
    with caplog.at_level(logging.WARNING):
        assert ask(2, track="qa") == [0.5] * 2
    assert "not being traced" in caplog.text


def test_reachable_spends_no_tokens(server):
    assert reachable(server.params()) is None
    assert "It lists: scripted" in reachable(server.params(model="other"))
    with pytest.raises(InputError, match="ends in /v1"):
        reachable(server.params(api_base=server.url.removesuffix("/v1")))
    server.key = "secret"
    with pytest.raises(InputError, match="HTTP 401"):
        reachable(server.params())
    assert server.asked == []
