import numpy as np
import pytest

from manyvoices.core.types import Segment
from manyvoices.corpora import mcorec
from manyvoices.media.timeline import Media
from manyvoices.quality.audit import signals


def picture(shift=0.0, gap=2.0, light=150):
    y, x = np.mgrid[-8:8, -8:8]
    return np.uint8(light * (1 - 0.7 * np.exp(-(((x - shift) / 4) ** 2) - (y / gap) ** 2)))


def test_opening_the_mouth_counts_far_more_than_moving_the_head_or_the_light():
    shifted, lit, opened = (
        signals.change_of_shape(np.array([picture(), other]))[0]
        for other in (picture(shift=1), picture(light=180), picture(gap=3))
    )
    assert opened > 4 * max(shifted, lit)


def test_a_black_frame_is_unseen_and_no_motion():
    change = signals.change_of_shape(np.array([picture(), picture(), picture(light=0), picture()]))
    assert np.isnan(change).tolist() == [False, True, True]


def test_slow_cues_and_lone_back_channels_promise_less_speech():
    cues = (Segment("a", 0, 2, "a b c d e"), Segment("a", 4, 8, "a b"), Segment("a", 9, 9.4, "mm"))
    speech = signals.expected_speech(cues, 50)
    assert speech[[5, 15, 30, 45]] == pytest.approx([1, 0, 0.25, 0.4])


def test_motion_does_not_depend_on_the_chunks_that_it_is_read_in(split, monkeypatch):
    recording = mcorec.read(split)[0]
    whole = signals.observe("lips", recording, recording.speakers[0], Media(16))
    monkeypatch.setattr(signals, "CHUNK_FRAMES", 70)
    pieces = signals.observe("lips", recording, recording.speakers[0], Media(16))
    assert np.isfinite(whole).mean() > 0.5
    np.testing.assert_allclose(pieces, whole, atol=1e-5)
