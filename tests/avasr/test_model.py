import itertools
from dataclasses import replace

import numpy as np
import pytest
import torch
from torch.nn.utils.rnn import pad_sequence
from transformers import ParakeetFeatureExtractor

from manyvoices.avasr import checkpoint, visual
from manyvoices.avasr.config import FusionConfig
from manyvoices.avasr.features import log_mel
from manyvoices.avasr.fusion import blend
from manyvoices.avasr.greedy import greedy_decode
from manyvoices.avasr.model import Inputs, join
from manyvoices.avasr.objectives import Batch, transducer_loss
from manyvoices.core.errors import InputError
from tests.support import AUDIO, VISUAL, tiny_model, tiny_tokenizer

VARIANTS = ["gate", "released-gate", "film"]


def random_inputs(*lengths, seed=0):
    """Padding holds noise too, which must have no effect on the frames."""
    generator = torch.Generator().manual_seed(seed)
    features = [torch.randn(4 * n, AUDIO.mel_bins, generator=generator) for n in lengths]
    shape = (len(lengths), max(lengths), VISUAL.crop_size, VISUAL.crop_size)
    frames = torch.randint(256, shape, dtype=torch.uint8, generator=generator)
    return Inputs(torch.tensor(lengths), pad_sequence(features, True), frames)


def row_of(inputs, row):
    length = int(inputs.lengths[row])
    features, frames = inputs.features[row, : 4 * length], inputs.frames[row, :length]
    return Inputs(inputs.lengths[row, None], features[None], frames[None])


def backbone():
    return tiny_model(visual=None, fusion=None, senses=("audio",))


def decode(model, inputs):
    states, steps = model(inputs)
    return greedy_decode(model.parakeet, model.parakeet.encoder_projector(states), steps.tolist())


@pytest.mark.parametrize(("seconds", "bins"), [(0.04, 16), (1, 128), (12, 80)])
def test_features_equal_transformers(seconds, bins):
    samples = np.random.default_rng(0).normal(0, 0.1, round(16000 * seconds)).astype(np.float32)
    stock = ParakeetFeatureExtractor(feature_size=bins)(samples, sampling_rate=16000)
    np.testing.assert_allclose(log_mel(samples, bins), stock["input_features"][0, :-1], atol=2e-3)


@torch.no_grad()
def test_without_fusions_the_encoder_is_the_stock_one():
    model, inputs = backbone(), random_inputs(31, 18)
    heard = torch.arange(4 * 31) < 4 * inputs.lengths[:, None]
    stock = model.parakeet.encoder(inputs.features, heard)
    states, steps = model(inputs)
    assert steps.tolist() == stock.attention_mask.sum(1).tolist()
    valid = stock.attention_mask.bool()
    torch.testing.assert_close(states[valid], stock.last_hidden_state[valid])


@pytest.mark.parametrize("seed", range(3))
@torch.no_grad()
def test_greedy_decoding_equals_generate(seed):
    model, inputs = backbone(), random_inputs(90, seed=seed)
    blank, head = model.layout.blank_token_id, model.parakeet.joint.head
    head.weight.mul_(8)
    # Let the blank win at about half of the steps.
    start = model.parakeet.decoder(torch.tensor([[blank]]))
    logits = model.parakeet.joint(start, model.parakeet.encoder_projector(model(inputs)[0]))
    head.bias[blank] += (logits[..., :blank].amax(-1) - logits[..., blank]).median() - 0.01
    head.bias[blank + 1] -= 20  # generate has no limit on the tokens at one step
    stock = model.parakeet.generate(
        inputs.features,
        decoder_start_token_id=blank,
        suppress_tokens=list(range(blank + 1, blank + 6)),
        max_new_tokens=500,
    )
    jumps = stock.durations[0].tolist()
    steps = itertools.accumulate(jumps, initial=0)
    emitted = zip(stock.sequences[0].tolist(), steps, jumps, strict=False)
    expected = [token for token in emitted if token[0] != blank]
    assert expected
    assert [(t.id, t.step, t.duration) for t in decode(model, inputs)[0]] == expected


@torch.no_grad()
def test_decoding_ends_even_if_no_token_moves_on():
    model = backbone()
    model.parakeet.joint.head.bias[[1, model.layout.vocab_size]] += 100
    assert len(decode(model, random_inputs(6))[0]) == 3 * model.layout.max_symbols_per_step


@pytest.mark.parametrize("reach", [None, 3])
@pytest.mark.parametrize(
    ("variant", "position"), [("gate", "output"), ("released-gate", "input"), ("film", "input")]
)
@torch.no_grad()
def test_a_clip_is_the_same_alone_and_in_a_padded_batch(variant, position, reach):
    model = tiny_model(
        variant, position, attention_reach=reach, visual=replace(VISUAL, attention_reach=reach)
    )
    inputs = random_inputs(123, 7, 50, 61)
    (states, steps), together = model(inputs), decode(model, inputs)
    assert any(together)
    for row, length in enumerate(steps):
        alone = row_of(inputs, row)
        torch.testing.assert_close(model(alone)[0][0], states[row, :length], atol=1e-4, rtol=1e-4)
        assert decode(model, alone) == [together[row]]


@pytest.mark.parametrize("variant", VARIANTS)
@torch.no_grad()
def test_a_new_fusion_barely_disturbs_the_backbone(variant):
    audio, inputs = backbone(), random_inputs(40)
    fusion = FusionConfig(variant, "input", after_subsampling=True)
    fused = join(audio, visual.VisualEncoder(VISUAL), fusion, ("audio", "video")).eval()
    assert len(fused.fusions) == AUDIO.layers + 1
    before, after = audio(inputs)[0], fused(inputs)[0]
    assert (after - before).norm() < 0.1 * before.norm()


@pytest.mark.parametrize("senses", [("audio",), ("video",), ("audio", "video")])
@torch.no_grad()
def test_a_model_depends_on_exactly_its_senses(senses):
    model, one, other = tiny_model(senses=senses), random_inputs(20), random_inputs(20, seed=1)
    for sense, field in (("audio", "features"), ("video", "frames")):
        changed = replace(one, **{field: getattr(other, field)})
        assert torch.equal(model(one)[0], model(changed)[0]) == (sense not in senses)


@torch.no_grad()
def test_visual_chunks_are_independent_and_slabs_change_nothing(monkeypatch):
    encoder, inputs = tiny_model().visual, random_inputs(120)
    states = encoder(inputs.frames, inputs.lengths)
    assert states.shape == (VISUAL.layers + 1, 1, 120, VISUAL.width)
    monkeypatch.setattr(visual, "SLAB_PIXELS", 7 * VISUAL.crop_size**2)
    torch.testing.assert_close(
        encoder(inputs.frames[:, 50:100], torch.tensor([50])), states[:, :, 50:100]
    )


@torch.no_grad()
def test_skipped_gaps_leave_the_frames_beside_them_as_at_a_clips_end():
    resnet = visual.MouthResNet(replace(VISUAL, skip_gaps=True)).eval()
    frames, valid = random_inputs(20).frames, torch.ones(1, 20, dtype=torch.bool)
    frames[:, 12:16] = 0
    vectors = resnet(frames, valid)
    assert not vectors[12:16].any()
    torch.testing.assert_close(vectors[:12], resnet(frames[:, :12], valid[:, :12]))
    assert not resnet(frames * 0, valid).any()


def test_blends_are_convex_sums_of_the_visual_states():
    fusions, states = tiny_model().fusions, torch.randn(VISUAL.layers + 1, 2, 5, VISUAL.width)
    for fusion, blended in zip(fusions, blend(fusions, states), strict=True):
        plain = sum(
            w * state for w, state in zip(fusion.state_logits.softmax(0), states, strict=True)
        )
        torch.testing.assert_close(blended, plain)


@pytest.mark.parametrize("tokens", [[3, 0], [0, 0]])
@pytest.mark.parametrize("mixed", [False, True])
def test_every_parameter_gets_a_finite_gradient_even_from_silent_targets(tokens, mixed):
    model = tiny_model(ctc_head=True).train()
    batch = Batch(random_inputs(30, 21), torch.ones(2, max(tokens)).long(), torch.tensor(tokens))
    with torch.autocast("cpu", torch.bfloat16, mixed):
        transducer_loss(model, batch, sigma=0.02, omega=0, ctc_weight=0.3).backward()
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())
    owned = {p for part in model.parts().values() for module in part for p in module.parameters()}
    assert owned == set(model.parameters())


@torch.no_grad()
def test_checkpoints_come_back_whole_and_faults_are_named(tmp_path):
    model, inputs = tiny_model("film"), random_inputs(20)
    checkpoint.save_model(tmp_path, model, tiny_tokenizer())
    loaded, tokenizer = checkpoint.load_model(tmp_path)
    assert torch.equal(loaded(inputs)[0], model(inputs)[0])
    assert tokenizer.decode(tokenizer.encode("red cat sits").ids) == "red cat sits"

    checkpoint.save_weights(tmp_path, tiny_model("gate"))
    with pytest.raises(InputError, match=r"missing: fusions\.0\.combine\.beta"):
        checkpoint.load_model(tmp_path)
    (tmp_path / checkpoint.WEIGHTS).write_bytes(b"cut off")
    with pytest.raises(InputError, match="damaged"):
        checkpoint.load_model(tmp_path)
    (tmp_path / checkpoint.CONFIG).write_text('{"format": 2}')
    with pytest.raises(InputError, match="format 2"):
        checkpoint.load_model(tmp_path)
