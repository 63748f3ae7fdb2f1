import time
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
from manyvoices.simulation.mixtures import EMPTY, SILENT_SEAT, draw_recipes, mix, seat_mouth
from manyvoices.simulation.room import SPEECH_LEVEL
from manyvoices.simulation.stored_clips import StoredClips
from tests.simulation.material import listed, mixing, rms
from tests.support import prepared

POOL = [listed(f"c{n}", 1 + n % 17, [f"p{n % 6}"], "word" if n % 5 else "") for n in range(90)]


@pytest.fixture(scope="module")
def sources(data):
    dataset = Dataset(data / "clips")
    return [(clip, dataset.media) for clip in dataset.recordings]


@given(seed=st.integers(0, 2**32))
def test_recipes_are_fully_overlapped_with_distinct_speakers(seed):
    recipes = draw_recipes(POOL, mixing(clip_seconds=(5, 12)), default_rng(seed))
    talkers = (recipes["clip"][:, :SILENT_SEAT] != EMPTY).sum(axis=1)
    assert talkers.tolist() == [2] * 10 + [3] * 10 + [4] * 10
    for recipe, count in zip(recipes, talkers, strict=True):
        heard = [POOL[index] for index in recipe["clip"][:count]]
        assert len({clip.speakers[0].name for clip in heard}) == count
        assert (heard[0].frames, recipe["first"][0]) == (recipe["frames"], 0)
        assert recipe["decibels"][0] == 0
        for clip, first, level in zip(heard, recipe["first"], recipe["decibels"], strict=False):
            assert clip.transcript
            assert 5 <= clip.duration <= 12
            assert 0 <= first <= recipe["frames"] - clip.frames
            assert -15 <= level <= 0


def test_the_seed_alone_decides_the_recipes():
    one, again, other = (draw_recipes(POOL, mixing(), default_rng(seed)) for seed in (1, 1, 2))
    assert one.tobytes() == again.tobytes() != other.tobytes()


def test_300_000_recipes_are_quick_and_small():
    params = mixing(counts={2: 100_000, 3: 100_000, 4: 100_000}, silent_face_share=0.1)
    started = time.process_time()
    recipes = draw_recipes(POOL, params, default_rng(0))
    assert time.process_time() - started < 5
    assert len(recipes) == 300_000
    assert recipes.nbytes < 20e6
    faces = recipes["clip"][:, SILENT_SEAT]
    assert (faces != EMPTY).mean() == pytest.approx(0.1, abs=0.005)
    assert not any(POOL[index].transcript for index in set(faces.tolist()) - {EMPTY})


def test_the_mix_is_the_plain_sum_of_the_heard_clips(sources):
    for recipe in draw_recipes([clip for clip, _ in sources], mixing(), default_rng(0)):
        plain = np.zeros(recipe["frames"] * SAMPLES_PER_FRAME)
        for seat in range(SILENT_SEAT):
            if recipe["clip"][seat] != EMPTY:
                clip, media = sources[recipe["clip"][seat]]
                samples = media.audio(clip, 0, clip.frames)
                gain = SPEECH_LEVEL * 10 ** (recipe["decibels"][seat] / 20) / rms(samples)
                plain[recipe["first"][seat] * SAMPLES_PER_FRAME :][: len(samples)] += gain * samples
        np.testing.assert_allclose(mix(recipe, sources), plain, atol=1e-5)


def test_a_mouth_shows_while_its_clip_sounds_and_is_black_around_it(sources):
    for recipe in draw_recipes([clip for clip, _ in sources], mixing(), default_rng(0)):
        clip, media = sources[recipe["clip"][1]]
        first, spare = recipe["first"][1], recipe["frames"] - clip.frames
        own = media.mouth(clip.speakers[0], 0, clip.frames)
        expected = np.pad(own, ((first, spare - first), (0, 0), (0, 0)))
        np.testing.assert_array_equal(seat_mouth(recipe, 1, clip, media), expected)


def test_a_silent_face_never_shows_speech(sources):
    clip, media = sources[0]
    recipe = draw_recipes([clip for clip, _ in sources], mixing(), default_rng(0))[0]
    recipe["frames"] = 20
    own = media.mouth(clip.speakers[0], 0, 20)
    assert (seat_mouth(recipe, SILENT_SEAT, clip, media) == own[0]).all()
    assert (seat_mouth(recipe, SILENT_SEAT, replace(clip, transcript=()), media) == own).all()


def test_one_speaker_is_mixed_with_themselves_only_if_allowed():
    clips = [listed(f"c{n}", 2, ["p"]) for n in range(8)]
    with pytest.raises(InputError, match=r"Cannot mix 2 talkers.*distinct_speakers"):
        draw_recipes(clips, mixing(), default_rng(0))
    recipes = draw_recipes(clips, mixing(counts={4: 20}, distinct_speakers=False), default_rng(0))
    assert [len(set(row[:4])) for row in recipes["clip"]] == [4] * 20


def test_no_clip_of_the_wanted_length_is_an_error():
    with pytest.raises(InputError, match=r"only 0 spoken clips last 30\.0 to 40\.0 s"):
        draw_recipes(POOL, mixing(clip_seconds=(30, 40)), default_rng(0))


def test_a_recording_of_several_people_is_no_clip():
    with pytest.raises(InputError, match="one-person clips, and meeting"):
        draw_recipes([*POOL, listed("meeting", 9, ["a", "b"])], mixing(), default_rng(0))


@pytest.mark.parametrize(
    "change", [{"quieter_db": (6, 0)}, {"clip_seconds": (9, 1)}, {"counts": {2: 0}}]
)
def test_impossible_parameters_are_refused(change):
    with pytest.raises(ValidationError, match=next(iter(change))):
        mixing(**change)


def test_stored_clips_are_those_of_the_manifests(clips, tmp_path):
    shares = ((0, 0.5), (0, 0), (0.5, 1))
    datasets = [prepared(tmp_path / str(share), clips, "lrs3", share=share) for share in shares]
    held = [(clip, dataset.media) for dataset in datasets for clip in dataset.recordings]
    stored = StoredClips(datasets)
    assert list(stored) == held
    assert (stored[np.int32(7)], stored[-1], stored[3:9]) == (held[7], held[-1], held[3:9])
