import logging
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from manyvoices.core.clock import SAMPLE_RATE
from manyvoices.core.errors import InputError
from manyvoices.core.types import AudioPiece, Recording, Segment
from manyvoices.longform.backbone import Clip
from manyvoices.longform.cropping import crop_lead_in
from manyvoices.longform.examples import Examples
from manyvoices.longform.model_params import ExampleParams
from manyvoices.longform.pieces import split_at_pauses
from manyvoices.media.encode import write_wav
from manyvoices.media.timeline import Media, recording_audio
from manyvoices.training.sampling import Draw, Loader
from tests.longform.vibevoice.material import tiny


@st.composite
def conversations(draw):
    """With pauses, overlaps and times that fall between samples."""
    segments, start = [], draw(st.floats(0, 3))
    for number in range(draw(st.integers(1, 12))):
        end = start + draw(st.floats(0.01, 4))
        segments.append(Segment(draw(st.sampled_from("AB")), start, end, f"word{number}"))
        start = max(end + draw(st.floats(-1, 8)), start + 0.01)
    return tuple(segments)


@given(conversations(), st.integers(0, 99))
def test_cropping_shifts_sound_and_times_alike_and_changes_nothing_else(transcript, seed):
    clip = Clip(np.arange(4 * SAMPLE_RATE, dtype=np.float32), transcript, "fr")
    cropped = crop_lead_in(clip, np.random.default_rng(seed))
    dropped = len(clip.samples) - len(cropped.samples)
    assert 0 <= dropped <= transcript[0].start * SAMPLE_RATE
    assert np.array_equal(cropped.samples, clip.samples[dropped:])
    assert cropped.language == "fr"
    for before, after in zip(transcript, cropped.transcript, strict=True):
        assert after.start >= 0
        shifts = before.start - after.start, before.end - after.end, clip.seconds - cropped.seconds
        assert shifts == pytest.approx([dropped / SAMPLE_RATE] * 3, abs=1e-9)
        assert replace(after, start=before.start, end=before.end) == before


def test_cropping_reaches_from_nothing_to_the_onset_and_leaves_silence_alone():
    clip, rng = (
        Clip(np.zeros(9), (Segment("A", 3 / SAMPLE_RATE, 1, "a"),)),
        np.random.default_rng(0),
    )
    assert {len(crop_lead_in(clip, rng).samples) for _ in range(99)} == {6, 7, 8, 9}
    assert len(crop_lead_in(Clip(np.zeros(9)), rng).samples) == 9


@given(conversations(), st.floats(1, 60), st.integers(1, 12), st.floats(-0.005, 9))
def test_splitting_loses_no_word_and_cuts_none(transcript, window, most_segments, tail):
    def fits(piece):
        return piece.seconds <= window and len(piece.transcript) <= most_segments

    samples = round((max(segment.end for segment in transcript) + tail) * SAMPLE_RATE)
    pieces, too_long = split_at_pauses(transcript, samples, fits)
    assert all(map(fits, pieces))
    assert not any(map(fits, too_long))
    every = sorted(pieces + too_long, key=lambda piece: piece.first)
    assert all(one.stop <= other.first for one, other in pairwise(every))
    assert 0 <= every[0].first < every[-1].stop <= samples
    assert [s.text for piece in every for s in piece.transcript] == [s.text for s in transcript]
    for piece in every:
        for segment in piece.transcript:
            assert piece.first - 1 < segment.start * SAMPLE_RATE
            assert segment.end * SAMPLE_RATE < piece.stop + 1
    if samples / SAMPLE_RATE <= window and len(transcript) <= most_segments:
        assert [(piece.first, piece.stop) for piece in pieces] == [(0, samples)]


def test_a_cut_falls_in_the_middle_of_the_last_pause_that_fits():
    said = tuple(Segment("A", start, start + 2, "a") for start in (1, 4, 8, 11))
    pieces, _ = split_at_pauses(said, 14 * SAMPLE_RATE, lambda piece: piece.seconds <= 9)
    assert [(piece.first / SAMPLE_RATE, piece.seconds) for piece in pieces] == [(0, 7), (7, 7)]


@pytest.fixture(scope="module")
def backbone():
    return tiny()


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    path = tmp_path_factory.mktemp("sound") / "noise.wav"
    write_wav(path, np.random.default_rng(0).uniform(0.1, 0.5, 14 * SAMPLE_RATE).astype("f4"))
    said = tuple(Segment("O2", start, start + 2.013, "Oui.") for start in (1, 4, 8, 11))
    long = Recording("French_long", 14, (AudioPiece(str(path)),), (), said)
    return [
        (long, Media(0)),
        (replace(long, id="short", duration=4, transcript=said[:1]), Media(0)),
    ]


def examples(recordings, backbone, **params):
    return Examples(recordings, backbone, ExampleParams(**params), costs_in_seconds=True)


def test_what_is_over_the_budget_is_split_and_named(recordings, backbone, caplog):
    assert examples(recordings, backbone).costs.tolist() == [14, 4]
    with caplog.at_level(logging.WARNING):
        source = examples(recordings, backbone, token_budget=250)
    assert source.fitting.split == {"French_long": 2}
    assert "1 of 2 recordings" in caplog.text
    assert "French_long" in caplog.text
    clips = [source.clip(item, None) for item in range(2)]
    assert {clip.language for clip in clips} == {"fr"}
    assert clips[1].transcript[0].start + clips[0].seconds == pytest.approx(8)
    whole = recording_audio(recordings[0][0])
    assert np.array_equal(np.concatenate([clip.samples for clip in clips]), whole)
    assert all(len(x.prompt.tokens) + len(x.reply) <= 250 for x in backbone.collate(clips))


def test_speech_without_a_pause_is_refused_or_skipped_by_name(recordings, backbone):
    (long, media), short = recordings
    unbroken = [(replace(long, transcript=(Segment("O1", 1, 13, "et " * 99),)), media), short]
    with pytest.raises(InputError, match=r"French_long \(1.00-13.00 s\).*skip_unsplittable"):
        examples(unbroken, backbone, token_budget=250)
    source = examples(unbroken, backbone, token_budget=250, skip_unsplittable=True)
    assert source.fitting.skipped == ["French_long (1.00-13.00 s)"]
    assert (source.costs.tolist(), source.fitting.seconds_left_out) == ([4], 14)


def test_masking_keeps_just_the_labelled_sound(recordings, backbone):
    plain, masked = (examples(recordings, backbone, mask=on).clip(1, None) for on in (False, True))
    kept = np.flatnonzero(masked.samples)
    assert (kept[0], kept[-1] + 1) == (16_000, 48_208)
    assert np.array_equal(masked.samples[kept], plain.samples[16_000:48_208])


def test_cropping_keeps_the_items_and_is_drawn_afresh_each_epoch(recordings, backbone):
    plain, cropped = (examples(recordings, backbone, token_budget=250, crop=on) for on in (0, 1))
    assert plain.items == cropped.items
    assert np.array_equal(plain.costs, cropped.costs)

    def prompts(source):
        batches = (Loader(source, 7)[Draw(epoch, (1,))][1] for epoch in (0, 1, 0))
        return [backbone.processor.decode(batch[0].prompt.tokens) for batch in batches]

    first, second, again = prompts(cropped)
    assert first == again != second
    assert len(set(prompts(plain))) == 1
