"""Against NeMo itself, on archives that it wrote."""

import io
import os
from dataclasses import replace

import pytest
import torch
from torch.nn.utils.rnn import pad_sequence

from manyvoices.avasr.checkpoint import load_model
from manyvoices.avasr.features import log_mel
from manyvoices.avasr.greedy import Token, greedy_decode
from manyvoices.avasr.importing import nemo_check, parakeet
from manyvoices.avasr.model import Inputs
from manyvoices.core.clock import SAMPLES_PER_FRAME
from manyvoices.core.errors import InputError
from tests.avasr.importing import published
from tests.avasr.importing.published import TINY, imported, write_nemo
from tests.support import PROJECT

pytestmark = pytest.mark.slow
pytest.importorskip("nemo")

SMALL = replace(TINY, mel_bins=128, joint=32, tokens=128)


def built_by_nemo(folder, size, **encoder):
    from nemo.collections.asr.models import EncDecRNNTBPEModel
    from omegaconf import OmegaConf
    from sentencepiece import SentencePieceTrainer

    pieces = io.BytesIO()
    SentencePieceTrainer.train(
        input=PROJECT / "LICENSE",
        model_writer=pieces,
        model_type="bpe",
        vocab_size=size.tokens,
        bos_id=-1,
        eos_id=-1,
        minloglevel=2,
    )
    (folder / "tokenizer.model").write_bytes(pieces.getvalue())
    (folder / "vocab.txt").touch()
    config = published.nemo_config(size) | {"tokenizer": {"type": "bpe", "dir": str(folder)}}
    config["encoder"] |= encoder
    config["decoding"] |= {"tdt_include_token_duration": True}
    torch.manual_seed(0)
    model = EncDecRNNTBPEModel(OmegaConf.create(config)).eval()

    # NeMo starts norms and position biases all alike, which would hide a swap.
    shapes = {key: tuple(x.shape) for key, x in model.state_dict().items()}
    weights = published.random_weights({k: s for k, s in shapes.items() if "featurizer" not in k})
    weights["decoder.prediction.embed.weight"] *= 20  # so that the predictor has a say
    weights["decoder.prediction.embed.weight"][size.tokens] = 0
    weights["joint.joint_net.2.bias"][size.tokens] += 2  # and blanks are common
    model.load_state_dict(weights, strict=False)
    with torch.no_grad():  # random states hardly vary, and would give one token over and over
        samples = torch.tensor(nemo_check.sample())[None]
        states, _ = model(input_signal=samples, input_signal_length=torch.tensor(samples.shape[1:]))
        model.joint.enc.weight /= states.std(2).mean()
        model.joint.enc.bias.copy_(-model.joint.enc.weight @ states[0].mean(1))
    model.save_to(str(folder / "model.nemo"))
    return model, folder / "model.nemo"


@pytest.mark.parametrize("encoder", [{}, {"use_bias": True, "xscaling": True}])
@torch.no_grad()
def test_a_batch_gives_nemo_s_states_tokens_and_times(tmp_path, out, caplog, encoder):
    nemo, source = built_by_nemo(tmp_path, SMALL, **encoder)
    model, tokenizer = load_model(imported(out, "parakeet", source))
    assert "gives NeMo's" in caplog.text

    frames = torch.tensor([125, 77, 30])
    clips = [nemo_check.sample()[-length:] for length in frames * SAMPLES_PER_FRAME]
    wanted, steps = nemo(
        input_signal=pad_sequence([torch.tensor(clip) for clip in clips], True),
        input_signal_length=frames * SAMPLES_PER_FRAME,
    )
    features = pad_sequence([torch.from_numpy(log_mel(clip, 128)) for clip in clips], True)
    states, lengths = model(Inputs(frames, features, None))
    assert lengths.tolist() == steps.tolist()
    decoded = greedy_decode(
        model.parakeet, model.parakeet.encoder_projector(states), lengths.tolist()
    )
    for row, tokens in enumerate(decoded):
        valid = slice(lengths[row])
        torch.testing.assert_close(states[row, valid], wanted[row].T[valid], atol=1e-4, rtol=0)
        # Alone, since in a batch NeMo 3.0.0 can report the duration of a later step for a token.
        (best,) = nemo.decoding.rnnt_decoder_predictions_tensor(wanted[[row]], steps[[row]], True)
        timed = zip(best.y_sequence, best.timestamp, best.token_duration, strict=True)
        assert tokens == [Token(*map(int, token)) for token in timed]
    assert len({token.id for token in decoded[0]}) > 3
    assert len({token.duration for token in decoded[0]}) > 1
    text = nemo_check.SAMPLE_TEXT
    assert tokenizer.encode(text).ids == nemo.tokenizer.text_to_ids(text)


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ({r"bias_u": "bias_V", r"bias_v": "bias_u", r"bias_V": "bias_v"}, "encoder output"),
        ({r"_ih_": "_HH_", r"_hh_": "_ih_", r"_HH_": "_hh_"}, "joint output"),
    ],
)
def test_a_mismatch_is_refused(tmp_path, out, monkeypatch, rule, message):
    _, source = built_by_nemo(tmp_path, SMALL)
    monkeypatch.setattr(parakeet, "NEMO_NAMES", parakeet.NEMO_NAMES | rule)
    with pytest.raises(InputError, match=f"differs from NeMo in: {message}"):
        imported(out, "parakeet", source)
    assert not list(out.iterdir())


def test_nemo_builds_nothing_that_the_archive_names(tmp_path, out, caplog):
    config = published.nemo_config(TINY)
    config["encoder"] |= {"_target_": "os.mkdir", "path": os.fspath(tmp_path / "ran")}
    weights = published.random_weights(published.av_parakeet_shapes(TINY, "film", early=False))
    weights["decoder.prediction.embed.weight"][TINY.tokens] = 0
    imported(out, "av-parakeet", write_nemo(tmp_path / "av.nemo", weights, config))
    assert "gives NeMo's" in caplog.text
    assert not (tmp_path / "ran").exists()
