import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import soxr
import torch
from hypothesis import given
from hypothesis import strategies as st
from transformers import VibeVoiceAsrConfig, VibeVoiceAsrForConditionalGeneration

from manyvoices.longform.backbone import Clip
from manyvoices.longform.backbones.vibevoice import VibeVoice
from manyvoices.longform.checkpoint import adapt
from manyvoices.longform.cropping import counted_from
from manyvoices.longform.vibevoice import rows
from manyvoices.longform.vibevoice.decoder import _nucleus, write
from manyvoices.longform.vibevoice.draft import Draft
from manyvoices.longform.vibevoice.passes import HEADER
from manyvoices.longform.vibevoice.segments import serialise
from manyvoices.longform.vibevoice.tiny import TEMPLATE, tiny_processor
from manyvoices.training.lora import add_lora, merge_lora
from manyvoices.training.params import LoraParams
from tests.longform.vibevoice.material import CLIPS, merging_processor, tiny, tone, transcripts

LORA = LoraParams(rank=8, alpha=16, dropout=0)


@pytest.fixture(scope="module")
def untrained():
    return tiny(merging_processor(), max_position_embeddings=400)


@pytest.fixture(scope="module")
def overfitted():
    backbone = tiny(merging_processor())
    torch.manual_seed(0)
    adapters = torch.nn.ModuleList(adapt(backbone, LORA))
    optimiser, batch = torch.optim.Adam(adapters.parameters(), 1e-2), backbone.collate(CLIPS)
    for _ in range(70):
        optimiser.zero_grad()
        backbone.loss(batch).backward()
        optimiser.step()
    merge_lora(backbone.model)
    return backbone


def stock_inputs(backbone, clip, reply=""):
    sound = soxr.resample(clip.samples, 16_000, 24_000)
    (request,) = backbone.processor.apply_transcription_request([sound], tokenize=False)
    return backbone.processor(text=[request + HEADER + reply], audio=[sound])


def test_the_loss_is_the_stock_loss_on_the_reply_alone(untrained):
    losses = []
    for clip in CLIPS:
        inputs = stock_inputs(untrained, clip, serialise(clip.transcript) + "<|im_end|>")
        labels = inputs["input_ids"].clone()
        labels[:, : stock_inputs(untrained, clip)["input_ids"].shape[1]] = -100
        losses.append(untrained.model(**inputs, labels=labels, sample=False).loss)
    torch.testing.assert_close(untrained.loss(untrained.collate(CLIPS)), torch.stack(losses).mean())


def test_the_prompt_states_the_true_duration_and_has_one_header(untrained):
    processor = tiny_processor()
    processor.chat_template = TEMPLATE + "{{ '<|im_start|>assistant\\n' }}"
    for backbone in (untrained, tiny(processor)):
        text = backbone.processor.decode(backbone.prompt(Clip(tone(99, 2.25))).tokens)
        assert re.findall(r"[\d.]+ s|assistant", text) == ["2.25 s", "assistant"]
        assert text.count("<|box_start|>") == 17


@given(transcript=transcripts(), share=st.floats(0, 1))
def test_the_count_of_tokens_holds_after_any_crop(untrained, transcript, share):
    dropped = int(share * 16_000 * min((segment.start for segment in transcript), default=0))
    shifted = serialise(counted_from(dropped, transcript))
    spent = len(untrained.vocabulary.encode(shifted)) + 1 + len(untrained.prompt(CLIPS[0]).tokens)
    assert spent <= untrained.tokens_of(2, transcript) <= spent + 4 * len(transcript)


def test_checkpointing_holds_less_and_gives_the_same_gradients():
    backbone = tiny()
    adapters = torch.nn.ModuleList(adapt(backbone, LoraParams(rank=8, alpha=16, dropout=0.2)))
    for weight in adapters.parameters():
        torch.nn.init.normal_(weight, std=0.1)
    backbone.model.train()

    def step():
        held = []
        torch.manual_seed(0)
        with torch.autograd.graph.saved_tensors_hooks(
            lambda saved: held.append(saved.numel()) or saved, lambda saved: saved
        ):
            loss = backbone.loss(backbone.collate(CLIPS[:1]))
        return sum(held), torch.autograd.grad(loss, list(adapters.parameters()))

    plain_size, plain = step()
    backbone.model.activation_checkpointing_enable()
    size, gradients = step()
    assert size < plain_size / 5
    assert all(gradient.any() for gradient in gradients)
    torch.testing.assert_close(gradients, plain)


def test_the_targets_are_the_language_model_of_the_full_size():
    with torch.device("meta"):
        model = VibeVoiceAsrForConditionalGeneration(VibeVoiceAsrConfig())
        add_lora(model, VibeVoice.lora_targets, 32, 128, 0.05)
    adapted = [name for name, module in model.named_modules() if hasattr(module, "lora_A")]
    assert len(adapted) == 7 * model.config.text_config.num_hidden_layers
    assert all(name.startswith("model.language_model.layers.") for name in adapted)


def test_the_words_depend_on_the_sound_alone(overfitted):
    replies = overfitted.decode([replace(clip, transcript=()) for clip in CLIPS])
    assert [reply.segments for reply in replies] == [clip.transcript for clip in CLIPS]
    assert all(reply.finished for reply in replies)


def test_an_untrained_model_hears_through_the_noise_of_training():
    backbone = tiny()
    sounds = [backbone.prompt(clip).sound for clip in (CLIPS[0], CLIPS[0], CLIPS[1])]
    torch.manual_seed(0)
    one, again, other = (backbone.model.get_audio_features(x).pooler_output for x in sounds)
    assert (one - other).norm() > 3 * (one - again).norm() > 0


def test_the_tokens_are_those_of_plain_generate(overfitted):
    drafts = [Draft(overfitted.vocabulary, clip.seconds, 200) for clip in CLIPS]
    write(overfitted.model, map(overfitted.prompt, CLIPS), drafts, 0, 0)
    for clip, draft in zip(CLIPS, drafts, strict=True):
        inputs, end = stock_inputs(overfitted, clip), overfitted.end_of_turn
        plain = overfitted.model.generate(
            **inputs, sample=False, max_new_tokens=200, eos_token_id=end
        )
        assert plain[0, inputs["input_ids"].shape[1] :].tolist() == [*draft.tokens, end]


def test_each_choice_rests_on_what_a_whole_pass_would_give(untrained, monkeypatch):
    """An untrained model's spellings and times are rewritten all the time."""
    monkeypatch.setattr(rows, "SPARE_POSITIONS", 5)
    model, seen = untrained.model, []
    drafts = [Draft(untrained.vocabulary, clip.seconds, 90) for clip in CLIPS]

    def note(_, __, logits):
        going = [n for n, draft in enumerate(drafts) if not draft.ended]
        seen.extend((n, list(drafts[n].tokens), own) for n, own in zip(going, logits, strict=True))

    with model.lm_head.register_forward_hook(note):
        write(model, map(untrained.prompt, CLIPS), drafts, 2, 1)
    histories = [[tokens for row, tokens, _ in seen if row == n] for n in range(len(CLIPS))]
    assert any(new[: len(old)] != old for own in histories for old, new in pairwise(own))
    for n, tokens, logits in seen[::3]:
        prompt = untrained.prompt(CLIPS[n])
        whole = torch.tensor([prompt.tokens.tolist() + tokens])
        plain = model(whole, input_values=prompt.sound, sample=False).logits[0, -1]
        torch.testing.assert_close(logits, plain, atol=1e-4, rtol=1e-4)


def test_sampled_replies_are_in_order_and_follow_the_seed_but_not_the_batch(overfitted):
    replies = overfitted.decode(CLIPS, 2, seed=3)
    assert replies == [overfitted.decode([clip], 2, seed=3)[0] for clip in CLIPS]
    assert replies != overfitted.decode(CLIPS, 2, seed=4)
    assert any(reply.segments for reply in replies)
    for clip, reply in zip(CLIPS, replies, strict=True):
        assert all(0 <= one.start <= one.end <= clip.seconds for one in reply.segments)


def test_sampling_draws_from_the_top_p_in_proportion():
    logits, rng = torch.tensor([0.03, 0.6, 0.01, 0.36]).log(), np.random.default_rng(0)
    drawn = np.bincount([_nucleus(logits, rng)[0] for _ in range(2000)], minlength=4) / 2000
    assert drawn == pytest.approx([0, 0.625, 0, 0.375], abs=0.03)
    assert drawn[0] == drawn[2] == 0


def test_the_budget_follows_the_audio_and_the_context():
    backbone = tiny(max_position_embeddings=131_072)
    assert (backbone.context_tokens, backbone.window_seconds) == (65_536, 3600)
    assert 2 * 19_000 < backbone.budget(1800) <= 65_536 - 13_500
    assert backbone.budget(10) < 1000
