import numpy as np
import pytest
import torch
from numpy.random import default_rng

from manyvoices.avasr.augment import augment_features, augment_frames, augment_samples, random_walk
from manyvoices.avasr.batches import Batches
from manyvoices.avasr.examples import Windows
from manyvoices.avasr.params import AugmentParams
from manyvoices.avasr.tokenizer import train_tokenizer
from manyvoices.core.params import read_yaml
from manyvoices.corpora import lrs3
from manyvoices.media.timeline import Media
from tests.support import PROJECT, tiny_model, tiny_tokenizer

PUBLISHED = AugmentParams(
    **read_yaml(PROJECT / "pipelines/paper.yaml")["mcorec"]["augment"]["train"]
)


@pytest.fixture(scope="module")
def windows(clips):
    return Windows([(clip, Media(16)) for clip in lrs3.read(clips)], 50)


def batch_of(windows, augment, **options):
    batches = Batches(
        [windows], tiny_tokenizer(), augment, **{"mel_bins": 16, "crop_size": 12} | options
    )
    return batches.collate([(item, default_rng(item)) for item in range(5)])


def test_published_masks_hide_the_published_shares():
    rng = default_rng(0)
    frames = augment_frames(np.full((5000, 8, 8), 200, np.uint8), 6, PUBLISHED, rng)
    assert frames.shape == (5000, 6, 6)
    assert 0.13 < (frames.max(axis=(1, 2)) == 0).mean() < 0.19
    assert (
        0.07 < 1 - augment_samples(np.ones(16000 * 400, np.float32), PUBLISHED, rng).mean() < 0.11
    )
    features = augment_features(np.ones((5000, 128), np.float32), PUBLISHED, rng)
    assert 0 < (~features.any(axis=0)).sum() <= 2 * 27
    assert 0 < (~features.any(axis=1)).mean() <= 10 * 0.05


@pytest.mark.parametrize(
    "change",
    [
        {"crop_shift": 4},
        {"blur_sigma": (1, 2)},
        {"rotation_share": 1, "rotation_degrees": (9, 30)},
        {"brightness_share": 1, "brightness": (0.1, 1)},
    ],
)
def test_each_change_has_an_effect_and_spares_its_input(change):
    frames = default_rng(0).integers(256, size=(9, 20, 20), dtype=np.uint8)
    frames.flags.writeable = False
    plain = augment_frames(frames, 12, AugmentParams(), default_rng(2))
    np.testing.assert_array_equal(plain, frames[:, 4:16, 4:16])
    assert (
        augment_frames(frames, 12, AugmentParams(**change), default_rng(2)) != plain
    ).mean() > 0.3


def test_the_random_walk_returns_to_zero_and_keeps_its_limit():
    walk = random_walk(20_000, 2, 10, default_rng(0))
    assert abs(walk).max() <= 10
    assert abs(walk.mean()) < 0.3
    assert np.corrcoef(walk[1:], walk[:-1])[0, 1] > 0.8


def test_a_control_gets_its_sense_exactly_as_the_full_model_does(windows):
    full = batch_of(windows, PUBLISHED)
    deaf, blind = (
        batch_of(windows, PUBLISHED, **{name: None}) for name in ("mel_bins", "crop_size")
    )
    assert deaf.inputs.features is blind.inputs.frames is None
    assert torch.equal(deaf.inputs.frames, full.inputs.frames)
    assert torch.equal(blind.inputs.features, full.inputs.features)
    assert torch.equal(blind.targets, full.targets)


def test_joined_rows_keep_each_clips_frames_with_its_words(windows):
    apart, joined = (batch_of(windows, AugmentParams(join=join)) for join in (1, 2))
    pieces = [
        (apart.inputs.frames[n, : apart.inputs.lengths[n]], apart.targets[n, : apart.tokens[n]])
        for n in range(5)
    ]
    assert len(joined.tokens) == 3
    for row in range(3):
        frames = joined.inputs.frames[row, : joined.inputs.lengths[row]]
        targets = joined.targets[row, : joined.tokens[row]]
        while len(frames):
            found = next(n for n, (f, _) in enumerate(pieces) if torch.equal(f, frames[: len(f)]))
            seen, said = pieces.pop(found)
            assert torch.equal(said, targets[: len(said)])
            frames, targets = frames[len(seen) :], targets[len(said) :]
    assert not pieces


@torch.no_grad()
def test_running_the_frozen_visual_encoder_in_the_loader_changes_nothing(windows):
    model = tiny_model()
    early, late = (batch_of(windows, PUBLISHED, frozen_visual=v) for v in (model.visual, None))
    assert early.inputs.seen is not None
    assert torch.equal(model(early.inputs)[0], model(late.inputs)[0])


def test_the_tokenizer_is_repeatable_and_spells_out_new_words():
    texts = ["the cat sat", "the cat ran", "a rat"]
    tokenizer = train_tokenizer(texts, 100)
    assert tokenizer.to_str() == train_tokenizer(texts[::-1], 100).to_str()
    assert tokenizer.encode("the cat").tokens == ["▁the", "▁cat"]
    assert tokenizer.decode(tokenizer.encode("cats chat").ids) == "cats chat"
    assert train_tokenizer(texts, 14).get_vocab_size() <= 14
