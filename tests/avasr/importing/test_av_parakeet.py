import pytest
import torch

from manyvoices.avasr.checkpoint import load_model
from manyvoices.avasr.model import Inputs
from manyvoices.core.errors import InputError
from tests.avasr.importing import plain, published
from tests.avasr.importing.published import TINY, imported, write_nemo


def released(variant="film", early=False):
    return published.random_weights(published.av_parakeet_shapes(TINY, variant, early))


@pytest.mark.parametrize("early", [False, True])
@pytest.mark.parametrize("variant", ["released-gate", "film"])
@torch.no_grad()
def test_the_encoder_follows_the_released_formulas(tmp_path, out, variant, early):
    weights, config = released(variant, early), published.nemo_config(TINY)
    # Scaling comes between the early fusion and the first layer's, and so tells them apart.
    config["encoder"] |= {"_target_": "their.own.Encoder", "xscaling": True, "d_visual": 128}
    source = write_nemo(tmp_path / "av.nemo", weights, config)
    model, _ = load_model(imported(out, "av-parakeet", source))
    fusion = model.config.fusion
    assert (fusion.variant, fusion.position, fusion.after_subsampling) == (variant, "input", early)

    torch.manual_seed(0)
    frames = torch.randint(256, (11, 88, 88), dtype=torch.uint8)
    features = torch.randn(1, 44, TINY.mel_bins)
    visual = plain.within(weights, "vis_feat_extractor.avsr.encoder.")
    states = plain.av_hubert(visual, frames, TINY.layers, 2)
    places = iter(published.fusion_places(TINY, early))

    def fuse(audio):
        seeing, fusing = (plain.within(weights, prefix) for prefix in next(places))
        return plain.fusion(seeing, fusing, audio[0], states)[None]

    encoder = model.parakeet.encoder
    wanted = encoder.subsampling(features)
    wanted = (fuse(wanted) if early else wanted) * TINY.width**0.5
    for layer in encoder.layers:
        wanted = layer(fuse(wanted), position_embeddings=encoder.encode_positions(wanted))
    found, _ = model(Inputs(torch.tensor([11]), features, frames[None]))
    torch.testing.assert_close(found, wanted, atol=1e-4, rtol=0)


@pytest.mark.parametrize(
    ("key", "message"),
    [
        ("encoder.processing_modules.1.log_weights", "missing: 1.state_logits"),
        ("encoder.processing_modules.2.log_weights", "unexpected: encoder.processing_modules.2"),
        ("encoder.pre_pe_visual_processing.log_weights", "missing: 0.audio_norm"),
        ("encoder.conditioning_modules.0.fusion_module.gate_net.0.bias", "both of the fusions"),
        ("vis_feat_extractor.extra", "unexpected: vis_feat_extractor.extra"),
        ("ctc_decoder.bias", "unexpected: .*ctc_decoder.bias"),
    ],
)
def test_one_key_more_or_less_is_refused(tmp_path, out, key, message):
    weights = released()
    if weights.pop(key, None) is None:
        weights[key] = torch.ones(3)
    with pytest.raises(InputError, match=f"av.nemo.*{message}"):
        imported(out, "av-parakeet", write_nemo(tmp_path / "av.nemo", weights))


def test_the_wrong_kind_is_refused(tmp_path, out, parakeet):
    with pytest.raises(InputError, match=r"neither .* `kind: parakeet`"):
        imported(out, "av-parakeet", write_nemo(tmp_path / "audio.nemo", parakeet))
    with pytest.raises(InputError, match=r"unexpected: .*conditioning_modules"):
        imported(out, "parakeet", write_nemo(tmp_path / "av.nemo", released()))
