from contextlib import nullcontext
from dataclasses import replace
from itertools import accumulate, pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import cophenet, linkage
from scipy.spatial.distance import squareform

from manyvoices.core.errors import InputError
from manyvoices.core.spans import outside
from manyvoices.core.types import Segment, Span
from manyvoices.longform import activity
from manyvoices.longform.activity import Activity
from manyvoices.longform.alternate import alternate
from manyvoices.longform.backbone import Reply
from manyvoices.longform.decode_params import DecodeParams, SpeakerParams
from manyvoices.longform.loops import loop_at_end, segment_loop_at_end
from manyvoices.longform.pitch import median_pitch
from manyvoices.longform.speakers import Voices, group_voices, timed_linkage
from manyvoices.longform.transcriber import Input, Transcriber
from manyvoices.media.sound import Sound
from tests.longform import staged
from tests.longform.staged import Ears, Scribe, samples_of, turns

TRUTH = turns(24)


@pytest.fixture(autouse=True)
def _exact_activity(monkeypatch):
    monkeypatch.setattr(activity, "speech_spans", staged.speech_spans)


def transcribe(scribe, truth=TRUTH, **settings):
    transcriber = Transcriber(scribe, Ears(scribe.speakers), DecodeParams(**settings))
    return transcriber.transcribe(Sound.of(samples_of(truth)))


@pytest.mark.parametrize("names_speakers", [False, True])
@pytest.mark.parametrize("speakers", [1, 2, 5])
def test_speakers_are_counted_and_stay_the_same_across_windows(speakers, names_speakers):
    truth = turns(40, speakers)
    found = transcribe(Scribe(None, speakers, names_speakers), truth, window_seconds=12)
    assert found.transcript == truth
    assert found.report.windows >= 12
    assert not found.report.warnings()


def test_a_recording_that_fits_is_one_pass_and_keeps_the_models_speakers():
    scribe = Scribe(names_speakers=True, window_seconds=3600)
    transcriber = Transcriber(scribe, None, DecodeParams())
    assert transcriber.transcribe(Sound.of(samples_of(TRUTH))).transcript == TRUTH
    ((_, (clip,)),) = scribe.calls
    assert np.array_equal(clip.samples, samples_of(TRUTH))


def test_only_a_window_of_sound_is_read_at_a_time():
    samples, lengths = samples_of(turns(120)), []

    def read(first, stop):
        lengths.append(stop - first)
        return samples[first:stop]

    Transcriber(Scribe(), Ears(), DecodeParams()).transcribe(Sound(len(samples), read))
    assert max(lengths) <= 16_000 * activity.BLOCK_SECONDS < len(samples) / 3


def test_a_cut_off_reply_goes_on_from_its_last_whole_segment():
    found = transcribe(Scribe(lambda reply, *_: Reply(reply.segments[:2], False)))
    assert found.transcript == TRUTH
    assert found.report.continued > 0 == found.report.retries


def test_a_loop_is_retried_at_rising_temperatures():
    scribe = Scribe(lambda reply, _, heat: reply if heat == 0.4 else Reply((), False, True))
    found = transcribe(scribe, TRUTH[:4])
    assert found.transcript == TRUTH[:4]
    assert [heat for heat, _ in scribe.calls] == [0, 0.2, 0.3, 0.4]
    assert (found.report.loops, found.report.retries, found.report.trimmed) == (3, 3, 0)


def test_a_loop_that_outlasts_the_retries_is_trimmed_and_the_rest_is_decoded():
    def fault(reply, clip, _):
        first = reply.segments[0]
        if first.text != "turn 0" or first.start < 1:
            return reply
        return Reply((), False, True, replace(first, end=clip.seconds, text="again and " * 3))

    found = transcribe(Scribe(fault), TRUTH[:4])
    assert found.transcript == (replace(TRUTH[0], text="again and " * 3), *TRUTH[1:4])
    assert (found.report.trimmed, found.report.gaps) == (1, 1)


@pytest.mark.parametrize("hidden", [False, True])
def test_skipped_speech_is_decoded_again(hidden):
    def fault(reply, clip, _):
        if clip.seconds <= 15:
            return reply
        first, *_, last = reply.segments
        return Reply((replace(first, end=last.end),) if hidden else (first, last), True)

    found = transcribe(Scribe(fault), TRUTH[:8])
    assert found.transcript == TRUTH[:8]
    assert (found.report.gaps, found.report.uncovered) == (1, [])


def test_speech_that_never_gets_words_is_reported():
    def fault(reply, *_):
        return Reply(tuple(one for one in reply.segments if one.text != "turn 2"), True)

    report = transcribe(Scribe(fault)).report
    assert (report.uncovered, report.uncovered_seconds) == ([Span(7.75, 11.25)], 3)
    assert report.warnings() == ["3.0 s of speech has no words: 7.8-11.2 s"]


def test_words_where_nobody_speaks_are_removed_and_counted():
    invented = Segment("", 0, 0.3, "Thanks for watching.")
    scribe = Scribe(lambda reply, *_: Reply((invented, *reply.segments), True))
    found = transcribe(scribe, TRUTH[:2])
    assert (found.transcript, found.report.unheard) == (TRUTH[:2], 1)


def test_too_little_memory_shrinks_batches_then_windows_and_says_so():
    found = transcribe(Scribe(memory_seconds=31), turns(40))
    assert found.transcript == turns(40)
    assert found.report.warnings() == ["memory ran out, so batches were made smaller"]
    found = transcribe(Scribe(names_speakers=True, window_seconds=3600, memory_seconds=20))
    assert found.transcript == TRUTH
    assert found.report.smaller_windows
    with pytest.raises(InputError, match="Memory ran out"):
        transcribe(Scribe(memory_seconds=1))


def test_the_language_is_detected_once():
    scribe = Scribe()
    transcribe(scribe)
    first, *later = (clip.language for _, clips in scribe.calls for clip in clips)
    assert (first, set(later)) == (None, {"fr"})


def test_recordings_share_batches_and_a_fault_stays_with_its_own():
    def fault(reply, *_):
        if len(reply.segments) == 3:
            raise ValueError("three")
        return reply

    scribe = Scribe(fault)
    inputs = [Input(str(n), nullcontext(Sound.of(samples_of(TRUTH[:n])))) for n in range(1, 7)]
    found = dict(Transcriber(scribe, Ears(), DecodeParams(batch_size=3)).transcribe_all(inputs))
    assert str(found.pop("3")) == "three"
    assert {name: one.transcript for name, one in found.items()} == {
        name: TRUTH[: int(name)] for name in "12456"
    }
    assert len(scribe.calls[-1][1]) == 3


@given(st.lists(st.floats(0.05, 70), min_size=2, max_size=40), st.floats(2.5, 60))
def test_windows_fit_never_overlap_and_hold_all_speech(lengths, longest):
    edges = list(accumulate(lengths))
    speech = [Span(*pair) for pair in list(pairwise(edges))[::2]]
    whole = Span(0, edges[-1])
    windows = Activity(speech, whole).windows(whole, longest)
    assert all(0 < one.end - one.start <= longest + 1e-9 for one in windows)
    assert all(one.end <= other.start for one, other in pairwise(windows))
    assert not outside(speech, windows, 0)
    if all(span.end - span.start < 0.8 * longest for span in speech):
        assert all(any(one.contains(span) for one in windows) for span in speech)


def voices(embeddings, seconds, pitch=100.0):
    ones = np.ones(len(embeddings))
    units = embeddings / np.linalg.norm(embeddings, axis=1, keepdims=True)
    return Voices(units, np.log(pitch * ones), 0 * ones, seconds * ones)


def test_a_stray_sample_is_no_speaker_and_the_bounds_hold():
    truth = np.array([0, 1, 2] * 10 + [3])
    heard = voices(np.eye(8)[truth] + np.random.default_rng(0).normal(0, 0.05, (31, 8)), 3)
    labels = group_voices(heard, SpeakerParams())
    assert len(set(labels)) == len(set(zip(labels[:30], truth, strict=False))) == 3
    assert len(set(group_voices(heard, SpeakerParams(max=2)))) == 2
    assert len(set(group_voices(heard, SpeakerParams(min=5)))) == 5


@pytest.mark.parametrize("seed", range(5))
def test_a_longer_sample_counts_as_so_many_copies_do_in_scipy(seed):
    rng = np.random.default_rng(seed)
    units, seconds = voices(rng.random((20, 8)), 1).embeddings, rng.integers(1, 5, 20)
    copied = linkage(np.repeat(units, seconds, 0), "average", "cosine")
    firsts = np.cumsum(seconds) - 1
    np.testing.assert_allclose(
        squareform(cophenet(timed_linkage(units, seconds))),
        squareform(cophenet(copied))[np.ix_(firsts, firsts)],
        atol=1e-9,
    )


def test_like_voices_are_parted_by_pitch_when_two_are_known_to_speak():
    alike = 1 + np.random.default_rng(0).normal(0, 0.1, (10, 8))
    heard = voices(alike, 3, np.array([120, 150] * 4 + [120, np.nan]))
    assert len(set(group_voices(heard, SpeakerParams()))) == 1
    labels = group_voices(heard, SpeakerParams(min=2))
    assert list(labels[:8]) == [labels[0], 1 - labels[0]] * 4


@pytest.mark.parametrize("hz", [80, 130, 310])
def test_pitch_is_the_fundamental(hz):
    time = np.arange(8000) / 16_000
    buzz = sum(np.sin(2 * np.pi * hz * n * time) / n for n in range(1, 9))
    assert median_pitch(buzz) == pytest.approx(hz, rel=0.02)
    assert np.isnan(median_pitch(0 * buzz))


def test_the_control_switches_at_pauses_only():
    said = [Segment("a", *times, "") for times in [(0, 1), (1, 2), (3, 5), (4, 4.5), (6, 7)]]
    assert [one.speaker[-1] for one in alternate(said)] == list("00110")


@given(
    st.lists(st.integers(0, 9), max_size=9),
    st.lists(st.integers(10, 99), min_size=1, max_size=20, unique=True),
)
def test_a_loop_is_cut_to_one_copy(before, unit):
    assert loop_at_end(before + unit * 3) is None
    assert loop_at_end(before + unit * 24) == len(before + unit)


def test_natural_repeats_are_no_loop():
    def said(text, times):
        return [Segment("a", n, n + 1, text) for n in range(times)]

    assert loop_at_end(["no", ","] * 7) is None
    assert segment_loop_at_end(said("Yeah.", 8)) is None
    assert segment_loop_at_end(said("So.", 1) + said("Is there more in it?", 4)) == 2
