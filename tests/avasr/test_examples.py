from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.random import default_rng

from manyvoices.avasr.examples import Mixtures, Overlays, Phrases, Windows, draw_window
from manyvoices.core.clock import frames_until, nearest_frame
from manyvoices.core.types import Segment, Span
from manyvoices.corpora import lrs3, mcorec
from manyvoices.media.timeline import Media
from manyvoices.simulation.mixtures import EMPTY, SILENT_SEAT, MixtureParams, draw_recipes, mix
from manyvoices.simulation.overlays import draw_overlays, overlay
from tests.simulation.material import listed, mixing, overlaying, write_meetings
from tests.support import prepared

SEEDS = st.integers(0, 2**32)


def cues_of(times):
    return tuple(
        Segment("a", start, start + length, f"w{n}") for n, (start, length) in enumerate(times)
    )


def where(part, whole):
    """The one frame of `whole` at which `part` starts."""
    [first] = [n for n in range(len(whole)) if np.array_equal(whole[n : n + len(part)], part)]
    return first


def assert_whole_cues(cues, first, stop, text):
    inside = [c for c in cues if nearest_frame(c.start) < stop and first < nearest_frame(c.end)]
    assert all(first <= nearest_frame(c.start) and nearest_frame(c.end) <= stop for c in inside)
    assert text == " ".join(cue.text for cue in inside)


@pytest.fixture(scope="module")
def meetings(tmp_path_factory):
    raw = tmp_path_factory.mktemp("ami")
    write_meetings(raw)
    dataset = prepared(tmp_path_factory.mktemp("data") / "ami", raw, "ami")
    return [(meeting, dataset.media) for meeting in dataset.recordings]


@given(
    times=st.lists(st.tuples(st.floats(0, 60), st.floats(0, 20)), max_size=12),
    length=st.integers(1, 1500),
    seed=SEEDS,
)
def test_a_window_never_cuts_a_cue_however_they_lie(times, length, seed):
    cues = cues_of(times)
    first, stop, text = draw_window(cues, (100, 1400), length, default_rng(seed))
    assert 0 <= first < stop
    said = text.split()
    assert said == sorted(said, key=lambda word: nearest_frame(cues[int(word[1:])].start))
    for cue in cues:
        begin, end = nearest_frame(cue.start), nearest_frame(cue.end)
        if cue.text in said:
            assert first <= begin <= end <= stop
        else:
            assert end <= first or stop <= begin


@given(lengths=st.lists(st.floats(0.1, 9), min_size=1, max_size=30), seed=SEEDS)
def test_a_window_keeps_its_bounds_if_the_cues_allow(lengths, seed):
    cues = cues_of((1 + 9.2 * n, length) for n, length in enumerate(lengths))
    labelled = 20, frames_until(cues[-1].end) + 5
    first, stop, text = draw_window(cues, labelled, 500, default_rng(seed))
    assert labelled[0] <= first < stop <= min(labelled[1], first + 500)
    assert_whole_cues(cues, first, stop, text)


def test_a_cue_longer_than_the_window_is_taken_whole():
    assert draw_window(cues_of([(0, 8)]), (0, 200), 50, default_rng(0)) == (0, 200, "w0")


def test_an_epoch_of_windows_covers_each_speaker_about_once():
    recordings = [(listed("long", 360, ["a", "b"]), Media(16)), (listed("c", 3, ["c"]), Media(16))]
    windows = Windows(recordings, 50)
    assert Counter(map(windows.name, range(15))) == {"long (a)": 7, "long (b)": 7, "c (c)": 1}
    assert windows.seconds == [50] * 14 + [3]
    clip = windows.draw(14, default_rng(0))
    assert (clip.frames, clip.text) == (75, "word")


def test_a_window_has_sound_mouth_and_text_of_the_same_frames(split):
    recording, media = mcorec.read(split)[0], Media(16)
    sound = media.audio(recording, 0, recording.frames).reshape(recording.frames, -1)
    windows = Windows([(recording, media)], 4)
    for index, (_, speaker, _) in enumerate(windows.items):
        example = windows.draw(index, default_rng(index))
        first = where(example.audio().reshape(example.frames, -1), sound)
        stop = first + example.frames
        np.testing.assert_array_equal(example.mouth(), media.mouth(speaker, first, stop))
        assert_whole_cues(recording.said_by(speaker.name), first, stop, example.text)


def test_every_talker_of_a_mixture_is_a_target_and_a_silent_face_has_no_text(clips):
    sources = [(clip, Media(16)) for clip in lrs3.read(clips)]
    params = mixing(counts={2: 1, 4: 1}, silent_face_share=1)
    recipes = draw_recipes([clip for clip, _ in sources], params, default_rng(0))
    mixtures = Mixtures(sources, recipes)
    assert len(mixtures.seconds) == 3 + 5
    for index, (row, seat) in enumerate(mixtures.seats):
        example, clip = mixtures.draw(index, default_rng(0)), sources[recipes[row]["clip"][seat]][0]
        assert example.text == ("" if seat == SILENT_SEAT else clip.transcript[0].text)
        assert len(example.mouth()) == example.frames == round(mixtures.seconds[index] * 25)
        assert mixtures.name(index) == f"mixture {row} ({clip.id})"
        np.testing.assert_array_equal(example.audio(), mix(recipes[row], sources))


def test_every_person_of_an_overlay_is_a_target_in_step_with_the_mix(meetings):
    recipes = draw_overlays(meetings, overlaying(), default_rng(0))
    overlays = Overlays(meetings, recipes, 3)
    assert Counter(map(overlays.name, range(len(overlays.seconds)))) == {
        f"overlay {row} ({meetings[index][0].id}, {speaker.name})": 2
        for row, recipe in enumerate(recipes)
        for index in set(recipe["meeting"]) - {EMPTY}
        for speaker in meetings[index][0].speakers
    }
    for index, (row, layer, speaker, _) in enumerate(overlays.items):
        meeting, media = meetings[recipes[row]["meeting"][layer]]
        example = overlays.draw(index, default_rng(index))
        offset = recipes[row]["first"][layer]
        party = overlay(recipes[row], meetings, -offset, meeting.frames - offset)
        first = where(example.audio().reshape(-1, 640), party.reshape(-1, 640))
        stop = first + example.frames
        assert example.frames <= 75
        np.testing.assert_array_equal(example.mouth(), media.mouth(speaker, first, stop))
        assert_whole_cues(meeting.said_by(speaker.name), first, stop, example.text)


def test_nobody_is_a_target_without_their_video(meetings):
    meeting, media = meetings[0]
    unfilmed, cut_off = meeting.speakers
    speakers = replace(unfilmed, tracks=()), replace(cut_off, scored=Span(0, 0.5))
    changed = [(replace(meeting, speakers=speakers), media), meetings[1]]
    recipes = draw_overlays(changed, overlaying(meetings=(2, 2)), default_rng(0))
    targets = {speaker for _, _, speaker, _ in Overlays(changed, recipes, 3).items}
    assert targets == set(meetings[1][0].speakers)


@given(seed=SEEDS)
def test_a_phrase_is_a_run_of_words_with_just_their_frames(seed):
    words = cues_of((1 + 0.4 * n, 0.4) for n in range(6))
    clip = replace(listed("c", 4, ["c"]), words=words)
    example = Phrases([(clip, Media(16))], (2, 4)).draw(0, default_rng(seed))
    said, (_, first, stop) = example.text.split(), example.audio.args
    assert 2 <= len(said) <= 4
    assert example.mouth.args[1:] == (first, stop)
    assert said == [word.text for word in words if first < 25 * (word.start + 0.2) < stop]


def test_a_clip_without_word_times_is_one_phrase():
    example = Phrases([(listed("c", 3, ["c"]), Media(16))], (2, 4)).draw(0, default_rng(0))
    assert (example.frames, example.text) == (75, "word")


def test_the_last_cue_of_a_recording_is_drawn_too():
    cues, rng = cues_of([(1, 3), (5, 3), (9, 3)]), default_rng(0)
    assert {w for _ in range(60) for w in draw_window(cues, (0, 305), 125, rng)[2].split()} == {
        "w0",
        "w1",
        "w2",
    }


def test_staggering_moves_the_other_talkers_and_never_the_target(clips):
    spoken = [(clip, Media(16)) for clip in lrs3.read(clips)]
    params = MixtureParams(
        counts={2: 1},
        clip_seconds=(0, 9),
        quieter_db=(40, 40),
        silent_face_share=0,
        distinct_speakers=True,
    )
    recipes = draw_recipes([clip for clip, _ in spoken], params, default_rng(0))
    plain, moved = (
        Mixtures(spoken, recipes, stagger=on).draw(0, default_rng(1)).audio()
        for on in (False, True)
    )
    assert 0 < np.linalg.norm(moved - plain) < 0.03 * np.linalg.norm(plain)


def test_touching_cues_do_not_stretch_a_window():
    cues, rng = cues_of((20.013 + 5 * n, 5) for n in range(18)), default_rng(0)
    windows = [draw_window(cues, (0, 3000), 1250, rng) for _ in range(100)]
    assert max(stop - first for first, stop, _ in windows) <= 1250
