import tarfile

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from manyvoices.core.spans import outside, seconds_in
from manyvoices.core.types import Span
from manyvoices.corpora import mlcslm
from manyvoices.media import speech
from manyvoices.media.timeline import recording_audio
from manyvoices.simulation.room import room_noise

spans = st.lists(st.builds(lambda a, n: Span(a, a + n), st.integers(0, 30), st.integers(1, 8)))


@given(spans, spans, st.integers(0, 2))
def test_outside_is_the_difference_of_sets(these, covers, margin):
    def ticks(some, wider=0):
        return {t for span in some for t in range(span.start - wider, span.end + wider)}

    left = outside(these, covers, margin)
    assert ticks(left) == ticks(these) - ticks(covers, margin)
    assert seconds_in(left) == len(ticks(left))


def test_nothing_silence_and_loud_noise_are_not_speech():
    noise = room_noise(160_000, 0, np.random.default_rng(0))
    for samples in (noise[:0], noise[:100], 0 * noise, noise):
        assert speech.speech_spans(samples) == []


def test_blocks_do_not_change_the_result(monkeypatch):
    noise = room_noise(50_000, 0, np.random.default_rng(0))
    whole = speech.speech_probabilities(noise)
    monkeypatch.setattr(speech, "BLOCK", 7 * speech.FRAME)
    assert speech.speech_probabilities(noise) == pytest.approx(whole, abs=1e-5)


def test_real_speech_is_found_where_its_labels_are(request, tmp_path):
    with tarfile.open(request.getfixturevalue("outside") / "data/calls/dev.tar") as archive:
        archive.extractall(tmp_path, filter="data")
    for recording in mlcslm.read(tmp_path / "dev"):
        found = speech.speech_spans(recording_audio(recording))
        assert seconds_in(outside(found, recording.transcript, 0.25)) < 0.1 * seconds_in(found)
        assert seconds_in(found) > 0.6 * seconds_in(recording.transcript)
