from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.random import default_rng
from pydantic import ValidationError

from manyvoices.core.clock import SAMPLES_PER_FRAME
from manyvoices.core.errors import InputError
from manyvoices.corpora.dataset import Dataset
from manyvoices.media.decode import read_audio
from manyvoices.media.timeline import Media
from manyvoices.simulation.mixtures import EMPTY
from manyvoices.simulation.overlays import draw_overlays, overlay, speech_level
from manyvoices.simulation.room import SPEECH_LEVEL
from tests.simulation.material import listed, overlaying, rms


class Steady(Media):
    """A constant signal, for meetings that have no files. It notes what is asked of it."""

    def __init__(self, level=0.1):
        super().__init__(16)
        self.level, self.asked = level, []

    def _samples(self, recording, start, stop):
        self.asked.append(stop - start)
        return np.full(stop - start, self.level, np.float32)


def meetings_of(casts, seconds=20):
    return [(listed(f"m{n}", seconds + n, list(cast)), Steady()) for n, cast in enumerate(casts)]


@pytest.fixture(scope="module")
def meetings(data):
    dataset = Dataset(data / "meetings")
    return [(recording, dataset.media) for recording in dataset.recordings]


@given(seed=st.integers(0, 2**32), seconds=st.sampled_from([5, 22, 360]))
def test_overlays_are_of_strangers_and_lie_inside_their_meetings(seed, seconds):
    meetings = meetings_of(["ab", "bc", "cd", "ab", "ef", "gh", "ha", "ij"])
    params = overlaying(hours=0.05, meetings=(2, 4), seconds=seconds)
    recipes = draw_overlays(meetings, params, default_rng(seed))
    assert 179 * 25 < recipes["frames"].sum() <= 180 * 25
    assert recipes["frames"].max() <= seconds * 25
    for recipe in recipes:
        chosen = [meetings[index][0] for index in recipe["meeting"] if index != EMPTY]
        people = [speaker.name for meeting in chosen for speaker in meeting.speakers]
        assert 2 <= len(chosen) <= 4
        assert len(set(people)) == len(people)
        for meeting, first in zip(chosen, recipe["first"], strict=False):
            assert 0 <= first <= meeting.frames - recipe["frames"]


def test_150_hours_are_small_repeatable_and_of_every_size():
    meetings = meetings_of([(f"a{n // 2}", f"b{n // 2}") for n in range(8)], 360)
    params = overlaying(hours=150, meetings=(2, 4), seconds=360)
    recipes, again, other = (draw_overlays(meetings, params, default_rng(s)) for s in (1, 1, 2))
    assert recipes.tobytes() == again.tobytes() != other.tobytes()
    assert recipes["frames"].sum() == 150 * 3600 * 25
    assert recipes.nbytes < 100_000
    assert set((recipes["meeting"] != EMPTY).sum(axis=1)) == {2, 3, 4}


def test_loud_and_quiet_meetings_end_up_within_the_spread():
    meetings = [(listed("loud", 20, ["a"]), Steady(0.5)), (listed("far", 20, ["b"]), Steady(0.002))]
    recipes = draw_overlays(meetings, overlaying(hours=0.2, meetings=(2, 2)), default_rng(0))
    heard = np.array([0.5, 0.002])[recipes["meeting"][:, :2]] * recipes["gain"][:, :2]
    decibels = 20 * np.log10(heard / SPEECH_LEVEL)
    assert (decibels.min(), decibels.max()) == pytest.approx((-3, 3), abs=0.2)


def test_the_level_is_that_of_the_speech_and_not_of_the_pauses(meetings):
    meeting, media = meetings[0]
    with_long_pause = replace(meeting, duration=100)
    assert speech_level(with_long_pause, media) == speech_level(meeting, media)
    assert speech_level(meeting, media) == pytest.approx(SPEECH_LEVEL, rel=0.25)


def test_any_window_is_a_slice_of_the_plain_sum(meetings):
    margin = 300  # frames, which is past the ends of every meeting
    for recipe in draw_overlays(meetings, overlaying(), default_rng(0)):
        plain = np.zeros(2 * margin * SAMPLES_PER_FRAME)
        for index, first, gain in zip(
            recipe["meeting"], recipe["first"], recipe["gain"], strict=True
        ):
            if index != EMPTY:
                samples = read_audio(meetings[index][0].audio[0].path)
                plain[(margin - first) * SAMPLES_PER_FRAME :][: len(samples)] += gain * samples
        for first, stop in ((0, recipe["frames"]), (17, 20), (-margin, margin), (-290, -280)):
            wanted = slice(*((margin + edge) * SAMPLES_PER_FRAME for edge in (first, stop)))
            assert rms(overlay(recipe, meetings, first, stop) - plain[wanted]) < 1e-4


def test_only_the_window_is_read():
    meetings = meetings_of("ab")
    recipe = draw_overlays(meetings, overlaying(meetings=(2, 2)), default_rng(0))[0]
    overlay(recipe, meetings, 10, 35)
    assert [media.asked[1:] for _, media in meetings] == [[16_000], [16_000]]


@pytest.mark.parametrize("seed", range(3))
def test_too_few_strangers_fail_whatever_sizes_are_drawn(seed):
    meetings = meetings_of(["ab", "bc", "ca", "de"])
    with pytest.raises(InputError, match=r"overlay 3 meetings: of the 4 given, no more than 2"):
        draw_overlays(meetings, overlaying(hours=0.001), default_rng(seed))


def test_meetings_without_words_sound_or_faces_are_refused():
    good = meetings_of("a")
    faceless = [
        (replace(meeting, speakers=(replace(meeting.speakers[0], tracks=()),)), media)
        for meeting, media in meetings_of("ab")
    ]
    for meetings, message in (
        ([*good, (listed("dumb", 20, ["b"], ""), Steady())], "Cannot overlay dumb"),
        ([*good, (listed("mute", 20, ["b"]), Steady(0))], "mute is silent"),
        (faceless, "nobody can be a target"),
    ):
        with pytest.raises(InputError, match=message):
            draw_overlays(meetings, overlaying(meetings=(2, 2)), default_rng(0))


@pytest.mark.parametrize(
    "change", [{"meetings": (3, 2)}, {"meetings": (1, 2)}, {"meetings": (2, 5)}, {"hours": 0}]
)
def test_impossible_parameters_are_refused(change):
    with pytest.raises(ValidationError, match=next(iter(change))):
        overlaying(**change)
