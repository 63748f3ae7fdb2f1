from itertools import pairwise

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.random import default_rng

from manyvoices.core.clock import FRAME_RATE, SAMPLES_PER_FRAME
from manyvoices.core.types import Span
from manyvoices.simulation.conversations import Utterance, converse


class Mute:
    """Only the timing of a talker, with a lead-in and a tail around the speech."""

    def sentence(self, rng):
        return self._lasting("sentence", int(rng.integers(20, 75)))

    def back_channel(self, rng):
        return self._lasting("yes", int(rng.integers(10, 30)))

    def _lasting(self, text, frames):
        samples = np.zeros(frames * SAMPLES_PER_FRAME, np.float32)
        return Utterance(text, samples, np.zeros(frames), Span(0.1, frames / FRAME_RATE - 0.1))


@given(seed=st.integers(0, 2**32), size=st.integers(1, 4), start=st.floats(0, 5))
def test_everybody_speaks_inside_the_span_and_nobody_overlaps_themselves(seed, size, start):
    span = Span(start, start + 30)
    turns = converse([Mute()] * size, span, default_rng(seed))
    assert len(turns) == size
    for own in turns:
        assert own
        assert all(span.contains(turn.speech) for turn in own)
        assert all(earlier.stop <= later.first for earlier, later in pairwise(own))
    assert max(turn.speech.end for own in turns for turn in own) > span.end - 6


def test_a_conversation_is_mostly_one_voice_at_a_time():
    turns = [turn for own in converse([Mute()] * 3, Span(0, 600), default_rng(0)) for turn in own]
    times = np.arange(0, 600, 0.1)
    voices = sum((turn.speech.start <= times) & (times < turn.speech.end) for turn in turns)
    assert (voices == 1).mean() > 0.7
    assert 0.01 < (voices > 1).mean() < 0.15
    assert {turn.utterance.text for turn in turns} == {"sentence", "yes"}


def test_a_span_too_short_for_a_sentence_stays_empty():
    assert converse([Mute()] * 2, Span(0, 0.5), default_rng(0)) == [[], []]
