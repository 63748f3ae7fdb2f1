import json

import pytest
import torch
from transformers import ParakeetFeatureExtractor, ParakeetForTDT, ParakeetTDTConfig

from manyvoices.avasr.checkpoint import load_model
from manyvoices.avasr.config import parakeet_arguments
from manyvoices.avasr.model import Inputs
from manyvoices.core.errors import InputError
from tests.avasr.importing import published
from tests.avasr.importing.published import TINY, imported, write_nemo
from tests.support import AUDIO, tiny_tokenizer


@pytest.mark.parametrize("mode", ["w", "w:gz"])
def test_an_archive_gives_its_weights_and_tokenizer(tmp_path, out, parakeet, mode):
    filters = {"preprocessor.featurizer.window": torch.ones(400)}
    source = write_nemo(tmp_path / "a.nemo", parakeet | filters, mode=mode)
    model, tokenizer = load_model(imported(out, "parakeet", source))
    ours = model.parakeet.state_dict()
    for name, theirs in {
        "encoder.layers.1.self_attn.o_proj.weight": "encoder.layers.1.self_attn.linear_out.weight",
        "encoder.layers.0.self_attn.bias_v": "encoder.layers.0.self_attn.pos_bias_v",
        "decoder.decoder_projector.bias": "joint.pred.bias",
        "encoder_projector.bias": "joint.enc.bias",
    }.items():
        assert torch.equal(ours[name], parakeet[theirs])
    assert tokenizer.encode("the cat").tokens == ["▁the", "▁cat"]
    assert model.layout.blank_token_id == TINY.tokens


def test_half_precision_is_widened(tmp_path, out, parakeet):
    halved = {key: x.bfloat16() if x.is_floating_point() else x for key, x in parakeet.items()}
    model, _ = load_model(imported(out, "parakeet", write_nemo(tmp_path / "a.nemo", halved)))
    assert torch.equal(model.parakeet.encoder_projector.bias, halved["joint.enc.bias"].float())


@pytest.mark.parametrize(
    ("section", "key", "value", "message"),
    [
        ("preprocessor", "window_size", None, "window_size is 0.02, not 0.025"),
        ("preprocessor", "normalize", "NA", "normalize is NA, not per_feature"),
        ("encoder", "att_context_size", [70, 13], "att_context_size is"),
        ("encoder", "d_model", "${oc.env:WIDTH}", "encoder.d_model"),
        ("encoder", "n_heads", 3, r"heads \(3\) must divide"),
        ("encoder", "n_layers", 3, "missing: parakeet.encoder.layers.2"),
        ("encoder", "n_layers", 1, "unexpected: parakeet.encoder.layers.1"),
        ("encoder", "d_model", 1 << 20, "of another shape"),
        ("decoding", "durations", None, "decoding.durations.*TDT"),
        ("decoder", "vocab_size", 40, "tokenizer has 15 pieces"),
        ("tokenizer", "model_path", "/elsewhere/t.model", "a.nemo/t.model is missing"),
    ],
)
def test_a_setting_that_does_not_fit(tmp_path, out, parakeet, section, key, value, message):
    config = published.nemo_config(TINY)
    config[section][key] = value
    if value is None:
        del config[section][key]
    with pytest.raises(InputError, match=message):
        imported(out, "parakeet", write_nemo(tmp_path / "a.nemo", parakeet, config))


@pytest.fixture
def saved(tmp_path):
    """A model, and the folder that transformers writes for it, in several shards."""
    tokenizer = tiny_tokenizer()
    arguments = parakeet_arguments(AUDIO, tokenizer.get_vocab_size())
    arguments["encoder_config"] |= {"layerdrop": 0.1, "scale_input": True, "attention_bias": True}
    arguments["encoder_config"] |= {"initializer_range": 0.3}
    model, folder = ParakeetForTDT(ParakeetTDTConfig(**arguments)).eval(), tmp_path / "saved"
    model.save_pretrained(folder, max_shard_size="20KB")
    ParakeetFeatureExtractor(feature_size=AUDIO.mel_bins).save_pretrained(folder)
    tokenizer.add_special_tokens(["<blank>"])
    tokenizer.enable_truncation(1)
    tokenizer.save(str(folder / "tokenizer.json"))
    return model, folder


@torch.no_grad()
def test_a_transformers_folder_gives_the_same_states(out, saved):
    original, folder = saved
    assert len(list(folder.glob("*.safetensors"))) > 1
    model, tokenizer = load_model(imported(out, "parakeet", folder))
    features = torch.randn(1, 80, AUDIO.mel_bins)
    states, _ = model(Inputs(torch.tensor([20]), features, None))
    torch.testing.assert_close(states, original.encoder(features).last_hidden_state)
    assert model.parakeet.encoder.layerdrop == 0
    assert tokenizer.encode("red cat").ids == tiny_tokenizer().encode("red cat").ids


@pytest.mark.parametrize(
    ("name", "changes", "message"),
    [
        ("config.json", {"model_type": "parakeet_ctc"}, "is parakeet_ctc, not parakeet_tdt"),
        ("config.json", {"vocab_size": "many"}, "vocab_size"),
        ("config.json", {"encoder_config": {"subsampling_factor": 4}}, "is 4, not 8"),
        ("preprocessor_config.json", {"hop_length": 80}, "hop_length is 80, not 160"),
        ("tokenizer.json", {"model": None}, "is damaged"),
    ],
)
def test_a_faulty_transformers_folder(out, saved, name, changes, message):
    file = saved[1] / name
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))
    with pytest.raises(InputError, match=f"(?s){name}.*{message}"):
        imported(out, "parakeet", saved[1])
