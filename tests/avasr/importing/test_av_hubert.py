import json
import zipfile

import pytest
import torch
from safetensors.torch import save, save_file

from manyvoices.avasr.checkpoint import WEIGHTS, load_visual
from manyvoices.core.errors import InputError
from tests.avasr.importing import plain
from tests.avasr.importing.published import TINY, imported, pickled, under


def lips(frames, size=88):
    generator = torch.Generator().manual_seed(frames)
    return torch.randint(256, (frames, size, size), dtype=torch.uint8, generator=generator)


def from_weights(tmp_path, weights, **config):
    source = tmp_path / "source"
    source.mkdir()
    save_file(weights, source / "model.safetensors")
    (source / "config.json").write_text(json.dumps(config))
    return imported(tmp_path / "encoder", "av-hubert", source)


@pytest.mark.parametrize(("config", "heads"), [({}, 2), ({"num_attention_heads": 8}, 8)])
def test_states_equal_those_of_a_plain_3d_network(tmp_path, av_hubert, config, heads):
    encoder = load_visual(from_weights(tmp_path, av_hubert, do_stable_layer_norm=False, **config))
    frames, lengths = torch.stack([lips(12), lips(13)[:12]]), [12, 7]
    with torch.no_grad():
        states = encoder(frames, torch.tensor(lengths))
    for row, length in enumerate(lengths):
        wanted = plain.av_hubert(av_hubert, frames[row, :length], TINY.layers, heads)
        torch.testing.assert_close(states[:, row, :length], wanted, atol=1e-4, rtol=0)


def test_each_20_seconds_are_encoded_alone(tmp_path, av_hubert):
    encoder, frames = load_visual(from_weights(tmp_path, av_hubert)), lips(520, size=16)
    wanted = [plain.av_hubert(av_hubert, chunk, TINY.layers, 2) for chunk in frames.split(500)]
    with torch.no_grad():
        states = encoder(frames[None], torch.tensor([520]))
    torch.testing.assert_close(states[:, 0], torch.cat(wanted, 1), atol=1e-4, rtol=0)


def test_every_layout_gives_the_same_file(tmp_path, out, av_hubert):
    wanted = (from_weights(tmp_path, av_hubert) / WEIGHTS).read_bytes()
    modern = "parametrizations.weight.original"
    older = {
        key.replace(f"{modern}0", "weight_g").replace(f"{modern}1", "weight_v"): x
        for key, x in av_hubert.items()
    }
    around = {"avsr.decoder.embed.weight": torch.ones(2), "avsr.ctc.ctc_lo.bias": torch.ones(2)}
    cocktail = under("avsr.encoder.", av_hubert) | around
    inside_but = under("vis_feat_extractor.", cocktail) | {"joint.enc.bias": torch.ones(2)}
    for weights in (older, cocktail, inside_but):
        (source := tmp_path / "pytorch_model.bin").write_bytes(pickled(weights))
        assert (imported(out, "av-hubert", source) / WEIGHTS).read_bytes() == wanted


def test_member_picks_a_folder_of_a_zip(tmp_path, out, av_hubert):
    tuned = av_hubert | {"layer_norm.bias": av_hubert["layer_norm.bias"] + 1}
    models = {"avsr_cocktail": av_hubert, "avsr_cocktail_mcorec_finetune": tuned}
    source = tmp_path / "model-bin.zip"
    with zipfile.ZipFile(source, "w") as archive:
        for name, weights in models.items():
            content = save(under("avsr.encoder.", weights))
            archive.writestr(f"model-bin/{name}/model.safetensors", content)
            archive.writestr(f"model-bin/{name}/training_args.bin", b"")
            archive.writestr(f"__MACOSX/model-bin/{name}/._model.safetensors", b"")
    for name, weights in models.items():
        encoder = load_visual(imported(out, "av-hubert", source, name))
        assert torch.equal(encoder.layer_norm.bias, weights["layer_norm.bias"])
    with pytest.raises(InputError, match=r"several models.*avsr_cocktail/.*finetune.*`member`"):
        imported(out, "av-hubert", source)
    with pytest.raises(InputError, match=r"no model under cocktail, only .*avsr_cocktail/"):
        imported(out, "av-hubert", source, "cocktail")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"post_extract_proj.bias": None}, "missing: post_extract_proj.bias"),
        ({"encoder.layers.0.feed_forward.intermediate_dense.weight": None}, "missing: encoder"),
        ({"feature_extractor_video.resnet.frontend3D.0.weight": None}, "holds no AV-HuBERT"),
        ({"final_proj.weight": torch.ones(2)}, "unexpected: final_proj.weight"),
        ({"layer_norm.bias": torch.ones(2)}, "another shape: layer_norm.bias"),
        ({"encoder.pos_conv_embed.conv.weight_g": torch.ones(1, 1, 8)}, "both .* one weight"),
        ({"layer_norm.bias": torch.full((256,), torch.nan)}, "not finite in layer_norm.bias"),
    ],
)
def test_a_faulty_key_is_named(tmp_path, av_hubert, changes, message):
    weights = {key: x for key, x in (av_hubert | changes).items() if x is not None}
    with pytest.raises(InputError, match=f"model.safetensors.*{message}"):
        from_weights(tmp_path, weights)


@pytest.mark.parametrize(
    ("config", "message"),
    [
        ({"num_hidden_layers": 3}, "missing: encoder.layers.2"),
        ({"num_attention_heads": 5}, r"heads \(5\) must divide"),
        ({"num_attention_heads": "many"}, "config.json: num_attention_heads"),
    ],
)
def test_a_configuration_that_contradicts_the_weights(tmp_path, av_hubert, config, message):
    with pytest.raises(InputError, match=message):
        from_weights(tmp_path, av_hubert, **config)
