from copy import deepcopy

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from manyvoices.core.errors import InputError
from manyvoices.core.hub import CHECKPOINT_FILES, fetch
from manyvoices.core.types import Segment
from manyvoices.longform.backbone import Clip
from manyvoices.longform.backbones import whisper
from manyvoices.longform.whisper_search import Stepper
from manyvoices.longform.whisper_tokens import Draft
from manyvoices.training.lora import add_lora
from tests.longform.spoken import WHISPER, conversation

SHAPE = {
    "d_model": 16,
    "max_target_positions": 48,
    **{f"{side}_layers": 2 for side in ("encoder", "decoder")},
    **{f"{side}_attention_heads": 2 for side in ("encoder", "decoder")},
    **{f"{side}_ffn_dim": 16 for side in ("encoder", "decoder")},
    "init_std": 0.5,
}
NOISE = np.random.default_rng(0).normal(0, 0.1, 64_000).astype("f4")
CLIPS = [
    Clip(NOISE, (Segment("a", 0.5, 2, "Good day."),), "en"),
    Clip(NOISE[:20_000] ** 2, (), "fr"),
    Clip(NOISE[::2], (Segment("a", 0, 1, "Oui"), Segment("b", 0.5, 2, "Non"))),
]


@pytest.fixture(scope="module")
def small(tmp_path_factory):
    folder = tmp_path_factory.mktemp("whisper")
    whisper.write_random(folder, SHAPE, 0)
    return whisper.load(folder, "float32")


@pytest.fixture(scope="module")
def published():
    return whisper.load(fetch(WHISPER, CHECKPOINT_FILES), "float32")


def drafted(vocabulary, tokens, seconds=30):
    draft = Draft(vocabulary, seconds)
    for token in tokens:
        assert token < vocabulary.zero or token - vocabulary.zero in draft.ticks
        draft.add(token)
        if draft.looped:
            break
    return draft.reply("en")


WORDS = ["word", "今日は", "สวัสดี", "<|endoftext|>", "<|1.00|>", "<|fr|>", "it's"]
segments = st.builds(
    lambda start, ticks, words: Segment("", start / 50, (start + ticks) / 50, " ".join(words)),
    st.integers(0, 1000),
    st.integers(1, 500),
    st.lists(st.sampled_from(WORDS), min_size=1, max_size=3),
)


@given(st.lists(segments, max_size=3))
def test_a_transcript_survives_its_tokens_even_if_it_spells_special_ones(published, said):
    reply = drafted(published.vocabulary, published.vocabulary.reply(tuple(said), 30))
    assert reply.finished
    assert list(reply.segments) == sorted(said, key=lambda one: (one.start, one.end))


def test_a_loop_ends_the_reply_and_leaves_one_copy(published):
    said = (Segment("", 0, 2, "Hello."), Segment("", 2, 9, "So" + " and so on" * 20))
    reply = drafted(published.vocabulary, published.vocabulary.reply(said, 30))
    assert (reply.segments, reply.finished, reply.looped) == (said[:1], False, True)
    assert reply.remnant.text == "So and so on"


def test_the_words_and_times_are_those_of_generate(published):
    samples, _ = conversation()
    clip = Clip(np.pad(samples, (0, 480_000 - len(samples))))
    (reply,) = published.decode([clip])
    features = published.collate([clip]).features
    (tokens,) = published.model.generate(
        features, language="en", return_timestamps=True, force_unique_generate_call=True
    ).tolist()
    assert reply == drafted(published.vocabulary, tokens[3:])
    assert len(reply.segments) > 1


@torch.no_grad()
def test_steps_give_the_logits_of_a_whole_pass_as_rows_leave(small):
    batch = small.collate(CLIPS)
    whole = small.model(batch.features, decoder_input_ids=batch.tokens).logits
    stepper, rows = Stepper(small.model, batch.features), [0, 1, 2]
    for at in range(8):
        if at == 3:
            stepper.drop(0)
            rows = [2, 1]
        logits = stepper.step(batch.tokens[rows, at].tolist())
        torch.testing.assert_close(logits, whole[rows, at], atol=1e-3, rtol=1e-3)


@torch.no_grad()
def test_the_loss_is_the_mean_over_clips_of_their_replies_alone(small):
    def plain(clip):
        features, tokens, _ = small.collate([clip])
        assert tokens.shape[1] == small.tokens_of(clip.seconds, clip.transcript)
        logits = small.model(features, decoder_input_ids=tokens[:, :-1]).logits
        return torch.nn.functional.cross_entropy(logits[0, 2:], tokens[0, 3:])

    torch.testing.assert_close(small.loss(small.collate(CLIPS)), sum(map(plain, CLIPS)) / 3)


def test_held_words_are_pulled_to_the_untuned_models(small):
    tuned, batch = deepcopy(small), small.collate(CLIPS)
    end, (targets, weights) = small.vocabulary.end, batch.scored()
    torch.manual_seed(0)
    adapters = torch.nn.ModuleList(add_lora(tuned.model, tuned.lora_targets, 2, 2, 0))
    for weight in adapters.parameters():
        torch.nn.init.normal_(weight, std=0.3)

    def logits(backbone):
        every = backbone.model(batch.features, decoder_input_ids=batch.tokens[:, :-1]).logits
        return every[batch.weights[:, 1:] > 0]

    wanted = torch.nn.functional.one_hot(targets, small.model.config.vocab_size).float()
    text = targets < end
    wanted[text, :end] = 0.7 * wanted[text, :end] + 0.3 * logits(small)[text, :end].softmax(1)
    plain = torch.nn.functional.cross_entropy(logits(tuned), wanted, reduction="none") @ weights
    torch.testing.assert_close(tuned.held_loss(batch, 0.3), plain)
    assert {w for w in tuned.model.parameters() if w.requires_grad} == set(adapters.parameters())


def test_sampled_replies_are_valid_seeded_and_free_of_their_batch(small):
    replies = small.decode(CLIPS, 1.0, 1)
    assert replies == [small.decode([clip], 1.0, 1)[0] for clip in CLIPS]
    assert replies != small.decode(CLIPS, 1.0, 2)
    for clip, reply in zip(CLIPS, replies, strict=True):
        written = [*reply.segments, *filter(None, [reply.remnant])]
        assert written
        assert written == sorted(written, key=lambda one: one.start)
        assert all(0 <= one.start < one.end <= clip.seconds for one in written)


def test_an_unknown_language_is_refused_with_the_known_ones(small):
    with pytest.raises(InputError, match=r"no language 'english'.*en, fr"):
        small.decode([Clip(NOISE, language="english")])
