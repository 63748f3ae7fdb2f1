import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from manyvoices.core.types import Segment
from manyvoices.longform.vibevoice import grammar
from manyvoices.longform.vibevoice.segments import parse, serialise
from tests.longform.vibevoice.material import transcripts

HELLO = '{"Start":1.5,"End":3.25,"Speaker":0,"Content":"Hello."}'


def test_the_target_is_compact_ordered_and_numbers_speakers_as_they_come():
    said = (Segment("O1", 4, 5.004, "Ça va"), Segment("O2", 1.5, 3.2512, "Hello."))
    assert serialise(said) == f'[{HELLO},{{"Start":4.0,"End":5.0,"Speaker":1,"Content":"Ça va"}}]'


@given(transcripts())
def test_a_transcript_survives_the_round_trip(transcript):
    assert parse(serialise(transcript), 3600) == transcript


@given(transcripts(), st.text())
def test_the_grammar_accepts_every_target(transcript, text):
    target = serialise((*transcript, Segment("x", 3599.99, 3600, text)))
    assert grammar.after(grammar.OPEN, target.encode()) == grammar.DONE


@given(st.randoms(use_true_random=False))
def test_all_that_the_grammar_accepts_is_json(random):
    state, text = grammar.OPEN, b""
    while state != grammar.DONE:
        options = list(grammar.MOVES[state])
        if state == grammar.CONTENT:
            options = b'"\\a' if len(text) < 300 else b'"'
        text += bytes([random.choice(options) if len(text) < 300 else max(options)])
        state = grammar.MOVES[state][text[-1]]
    assert all({"Start", "End", "Content"} <= found.keys() for found in json.loads(text))


@given(transcripts(), st.floats(0, 1))
def test_a_reply_that_is_cut_off_keeps_every_whole_segment(transcript, share):
    reply = serialise(transcript)
    cut = round(share * len(reply))
    whole = sum(len(serialise(transcript[: n + 1])) - 1 <= cut for n in range(len(transcript)))
    assert parse(reply[:cut], 3600) == transcript[:whole]


@pytest.mark.parametrize(
    "reply",
    [
        f"assistant\n[{HELLO}]\n",
        f"Here {{it}} is [sic]:\n```json\n[\n  {HELLO}\n]\n```",
        '[{"Start time": "1.5", "End time": 3.25, "Speaker ID": 0, "Content": "Hello."}]',
        f'[{{"Start":0,"End":1,"Content":"[Silence]"}},{HELLO}]',
        f'[{{"Start":0,"End":1,"Speaker":"N/A","Content":"wind"}},{HELLO}]',
        f'[{{"Start":0,"End":1,"Speaker":1,"Content":"[Door] [Steps]"}},{HELLO}]',
        f'[{{"Start":0,"End":,"Speaker":1,"Content":"lost"}},{HELLO}]',
        f'[{{"Start":NaN,"End":1,"Speaker":1,"Content":"a"}},{{"Start":0,"Content":7}},{HELLO}]',
        HELLO.replace("Hello.", "[Human Sounds] Hello.\\ud800 [noise]"),
    ],
)
def test_other_spellings_and_what_is_not_speech(reply):
    assert parse(reply, 10) == (Segment("0", 1.5, 3.25, "Hello."),)


def test_times_are_held_within_the_clip():
    (whole,) = parse(HELLO, 10)
    assert parse(HELLO, 2) == (replace(whole, end=2),)
