from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from manyvoices.avasr import recogniser as module
from manyvoices.avasr.cues import CueParams, to_cues
from manyvoices.avasr.greedy import Token
from manyvoices.avasr.params import DecodeParams
from manyvoices.avasr.recogniser import Recogniser
from manyvoices.avasr.stalls import mouth_motion, stalls
from manyvoices.avasr.stretches import Stretch, stretches
from manyvoices.core.types import Recording, Segment, Span, Speaker, said_by
from manyvoices.corpora import mcorec
from manyvoices.formats.mcorec import write_answers
from manyvoices.formats.vtt import read_vtt, write_vtt
from manyvoices.media.timeline import RecordingMedia
from manyvoices.systems.mcorec import McorecSystem
from manyvoices.systems.mcorec_settings import Settings
from tests.support import VISUAL, tiny_model, tiny_tokenizer


@pytest.fixture(scope="module")
def recording(split):
    return mcorec.read(split)[0]


def recognise(recording, model=None, **params):
    recogniser = Recogniser(model or tiny_model(), tiny_tokenizer(), DecodeParams(**params))
    return recogniser.recognise(recording, RecordingMedia(recording, VISUAL.frame_size))


def mute_model():
    model = tiny_model()
    model.parakeet.joint.head.bias.data[model.layout.blank_token_id] = 100
    return model


def test_a_speaker_is_decoded_the_same_with_and_without_the_others(recording):
    together = recognise(recording)
    for speaker in recording.speakers[:2]:
        alone = recognise(replace(recording, speakers=(speaker,)))
        assert alone
        assert alone == said_by(together, speaker.name)


def test_windows_bound_the_encoders_input_and_lose_no_step(recording, monkeypatch):
    model, seen, decoded = tiny_model(senses=("video",), attention_reach=2), [], []
    model.register_forward_pre_hook(lambda _, arguments: seen.append(int(arguments[0].lengths)))
    monkeypatch.setattr(
        module, "greedy_decode", lambda _, rows, lengths: decoded.append(rows) or [[]] * len(rows)
    )
    recognise(recording, model, stall_seconds=None)
    assert max(seen) > 200
    seen.clear()
    # These windows begin on the borders of the visual encoder's chunks.
    recognise(recording, model, window_seconds=4, context_seconds=2, stall_seconds=None)
    assert max(seen) <= 200
    torch.testing.assert_close(decoded[1], decoded[0], atol=1e-4, rtol=1e-4)


def test_attention_that_does_not_fit_falls_back_to_windows_or_fails(recording, monkeypatch, caplog):
    def with_room_for(frames):
        def allocate(_, arguments):
            if arguments[0].lengths > frames:
                torch.empty(1 << 60, dtype=torch.uint8)

        (model := tiny_model()).register_forward_pre_hook(allocate)
        return model

    monkeypatch.setattr(module, "LEAST_WINDOW_SECONDS", 4)
    one = replace(recording, speakers=recording.speakers[:1])
    windowed = recognise(one, with_room_for(200))
    assert windowed
    assert windowed == recognise(one, window_seconds=5, context_seconds=1.25)
    assert "session_0: memory ran out, so it is encoded in windows of 5 s" in caplog.text
    with pytest.raises(RuntimeError, match="allocate"):
        recognise(one, with_room_for(10))


@pytest.mark.parametrize("mode", ["whole", "per-track", "per-asd-segment"])
def test_stretches_stay_in_the_scored_span_and_apart(recording, mode):
    found = stretches(recording, mode)
    assert len(found) == 4 if mode == "whole" else len(found) > 4
    for speaker in recording.speakers:
        edges = [n for one in found if one.speaker == speaker for n in (one.first, one.stop)]
        assert edges == sorted(edges)
        assert (
            speaker.scored.start - 0.04 < edges[0] / 25 < edges[-1] / 25 < speaker.scored.end + 0.04
        )


def test_pieces_join_into_timed_words(recording, monkeypatch):
    pieces = [("▁red", 2, 3), ("▁", 6, 0), ("c", 6, 1), ("t", 7, 2), ("▁", 20, 1), ("<unk>", 21, 1)]
    tokens = [Token(tiny_tokenizer().token_to_id(piece), *times) for piece, *times in pieces]
    monkeypatch.setattr(module, "greedy_decode", lambda *_: [tokens])
    alone = replace(recording, speakers=(replace(recording.speakers[0], scored=Span(1, 9)),))
    words = recognise(alone, stall_seconds=None)
    assert words == (Segment("spk_0", 1.16, 1.4, "red"), Segment("spk_0", 1.48, 1.72, "ct"))


def test_a_speaker_who_says_nothing_gets_an_empty_vtt_and_a_conversation(recording, tmp_path):
    settings = Settings(decode={}, cues={}, grouping={})
    system = McorecSystem(Recogniser(mute_model(), tiny_tokenizer(), settings.decode), settings)
    answer = system.transcribe(recording)
    write_answers(tmp_path, answer)
    assert len(answer.conversations) == 4
    assert (tmp_path / "spk_3.vtt").read_text() == "WEBVTT\n"


def test_a_moving_mouth_without_words_is_decoded_again_and_reported(recording, monkeypatch, caplog):
    red = Token(tiny_tokenizer().token_to_id("▁red"), 3, 1)

    def stalls_on_long_input(_, rows, lengths):
        return [[red] if length < 100 else [] for length in lengths]

    monkeypatch.setattr(module, "greedy_decode", stalls_on_long_input)
    alone = replace(recording, speakers=recording.speakers[:1])
    assert not recognise(alone, stall_seconds=None)
    assert {word.text for word in recognise(alone, stall_seconds=1)} == {"red"}
    assert "session_0 spk_0: a moving mouth but no words" in caplog.text


def test_only_long_speechlike_motion_is_a_stall():
    frames = np.full((1000, 8, 8), 100, np.uint8)
    for first, stop in ((0, 50), (200, 260), (400, 450), (600, 800)):
        frames[first:stop:2] = 140
    frames[850:1000:2] = 0  # the tracker flickers
    speaker = Speaker("a", Span(0, 40))
    words = (
        Segment("a", 0, 2, "one"),
        Segment("a", 16, 18, "two"),
        Segment("a", 33, 33.4, "three"),
    )
    found = stalls(Stretch(speaker, 0, 1000), words, mouth_motion(frames), 5)
    assert [(one.first, one.stop) for one in found] == [(575, 825)]


@given(
    uem=st.tuples(st.floats(0, 5), st.floats(6, 30)),
    steps=st.lists(st.tuples(st.integers(0, 14), st.integers(1, 4)), max_size=60),
)
def test_cues_keep_every_word_in_order_and_inside_the_scored_span(tmp_path_factory, uem, steps):
    words, step = [], 0
    for pause, length in steps:
        words.append(
            Segment("a", (step + pause) * 0.08, (step + pause + length) * 0.08, f"w{step}")
        )
        step += pause + length
    speaker = Speaker("a", Span(*uem))
    path = tmp_path_factory.getbasetemp() / "cues.vtt"
    write_vtt(
        path,
        to_cues(tuple(words), Recording("r", 30, (), (speaker,)), CueParams(longest_seconds=3)),
    )
    cues = read_vtt(path, "a")
    assert " ".join(cue.text for cue in cues).split() == [word.text for word in words]
    assert all(speaker.scored.contains(cue) and cue.end - cue.start < 3.001 for cue in cues)


def test_cues_end_at_pauses():
    times = [(1, 1.2, "twenty"), (1.3, 1.6, "five"), (3, 3.2, "cats")]
    recording = Recording("r", 9, (), (Speaker("a", Span(0, 9)),))
    cues = to_cues(tuple(Segment("a", *word) for word in times), recording, CueParams())
    assert cues == (Segment("a", 1, 1.6, "twenty five"), Segment("a", 3, 3.2, "cats"))
