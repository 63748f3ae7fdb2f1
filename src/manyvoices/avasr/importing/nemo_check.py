"""Compares an imported Parakeet with NeMo's own modules, if NeMo is installed.

NeMo never opens the archive, since it would build the classes that the configuration names. It gets
four classes that we choose, the archive's settings as plain values, and the tensors that we read.
"""

import importlib.util
import inspect
import logging
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from manyvoices.avasr.features import log_mel
from manyvoices.avasr.greedy import Token, greedy_decode
from manyvoices.avasr.importing.nemo_config import NemoConfig
from manyvoices.avasr.importing.sources import Source
from manyvoices.avasr.importing.weights import Weights
from manyvoices.avasr.model import AVParakeet, Inputs
from manyvoices.core.clock import SAMPLE_RATE, SAMPLES_PER_FRAME
from manyvoices.core.errors import InputError, some_of
from manyvoices.media.decode import Samples

SAMPLE_FRAMES = 125
SAMPLE_TEXT = "Well, it's  twenty-five past 9 and the café   costs $10. Quick zebras jump!"
# Each is scaled by NeMo's largest value, if that exceeds 1. NeMo takes its mel filters from the
# archive, where they may have been rounded to 16 bits.
TOLERANCES = {"features": 1e-2, "encoder": 1e-4, "joint": 1e-3}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Outputs:
    tensors: dict[str, Tensor]  # with the keys of TOLERANCES
    tokens: list[Token]
    ids: list[int]  # of SAMPLE_TEXT


def installed() -> bool:
    return importlib.util.find_spec("nemo") is not None


def compare(
    model: AVParakeet, tokenizer: Tokenizer, source: Source, config: NemoConfig, weights: Weights
) -> None:
    if not installed():
        log.warning("NeMo is not installed, so %s was not compared with it.", source)
        return
    samples = sample()
    ours = our_outputs(model, tokenizer, samples)
    try:
        theirs = nemo_outputs(model, source, config, weights, samples)
    except (ImportError, KeyError, RuntimeError, TypeError, ValueError) as error:
        raise InputError(
            f"NeMo cannot run {source} ({error!r}), so the import is unchecked. Install the "
            "`nemo` extra again, or import in an environment without NeMo."
        ) from None

    faults, gaps = [], {}
    for name, tolerance in TOLERANCES.items():
        found, wanted = ours.tensors[name], theirs.tensors[name]
        gaps[name] = float((found - wanted).abs().max()) if found.shape == wanted.shape else np.inf
        if not gaps[name] <= tolerance * max(1, float(wanted.abs().max())):
            faults.append(f"{name} output, by {gaps[name]:.1e}")
    if ours.tokens != theirs.tokens:
        faults.append("greedy tokens or their times")
    if ours.ids != theirs.ids:
        faults.append("the tokenizer's ids")
    if faults:
        raise InputError(
            f"Once imported, {source} differs from NeMo in: {'; '.join(faults)}. It has a setting "
            "that manyvoices does not implement. Import a model built like Parakeet-TDT."
        )
    largest = some_of(f"{name} {gap:.1e}" for name, gap in gaps.items())
    log.warning("%s gives NeMo's %d tokens. Differences: %s.", source, len(ours.tokens), largest)


def sample() -> Samples:
    """A buzz that wanders in pitch and loudness like a voice, over faint noise."""
    rng, length = np.random.default_rng(0), SAMPLE_FRAMES * SAMPLES_PER_FRAME
    pitch, loudness = (
        np.interp(np.arange(length), np.linspace(0, length, 40), rng.uniform(low, high, 40))
        for low, high in ((90, 280), (0, 0.4))
    )
    buzz = (np.cumsum(pitch) / SAMPLE_RATE % 1 - 0.5) * loudness
    return np.asarray(buzz + rng.normal(0, 0.01, length), np.float32)


def _forced(model: AVParakeet) -> Tensor:
    """Symbols for the predictor, since a trained model may hear no word in the sample."""
    blank = model.layout.blank_token_id
    return torch.tensor([[blank, *range(0, blank, max(blank // 8, 1))]])


@torch.inference_mode()
def our_outputs(model: AVParakeet, tokenizer: Tokenizer, samples: Samples) -> Outputs:
    parakeet, predictor = model.parakeet, model.parakeet.decoder
    features = torch.from_numpy(log_mel(samples, model.mel_bins))[None]
    states, lengths = model(Inputs(torch.tensor([SAMPLE_FRAMES]), features, None))
    encoded = parakeet.encoder_projector(states)
    predicted = predictor.decoder_projector(predictor.lstm(predictor.embedding(_forced(model)))[0])
    logits = parakeet.joint(predicted[:, None], encoded[:, :, None])
    return Outputs(
        {"features": features, "encoder": states, "joint": logits},
        greedy_decode(parakeet, encoded, lengths.tolist())[0],
        tokenizer.encode(SAMPLE_TEXT).ids,
    )


@torch.no_grad()
def nemo_outputs(
    model: AVParakeet, source: Source, config: NemoConfig, weights: Weights, samples: Samples
) -> Outputs:
    from nemo.collections.asr.parts.submodules.rnnt_greedy_decoding import GreedyBatchedTDTInfer
    from sentencepiece import SentencePieceProcessor

    nemo = _nemo_modules(config.tree, weights)
    features, length = nemo.preprocessor(
        input_signal=torch.tensor(samples)[None], length=torch.tensor([len(samples)])
    )
    # Both encoders get our features, so that each difference has one cause.
    ours = torch.from_numpy(log_mel(samples, model.mel_bins)).T[None]
    states, steps = nemo.encoder(audio_signal=ours, length=torch.tensor([ours.shape[2]]))
    predicted, _ = nemo.decoder.predict(_forced(model)[:, 1:], add_sos=True)
    logits = nemo.joint.joint(states.mT, predicted)
    decode = GreedyBatchedTDTInfer(
        nemo.decoder,
        nemo.joint,
        blank_index=nemo.decoder.blank_idx,
        durations=config.tree["decoding"]["durations"],
        max_symbols_per_step=model.layout.max_symbols_per_step,
        include_duration=True,
        use_cuda_graph_decoder=False,
    )
    ((best,),) = decode(encoder_output=states, encoded_lengths=steps)
    timed = zip(best.y_sequence, best.timestamp, best.token_duration, strict=True)
    return Outputs(
        {"features": features.mT[:, : int(length)], "encoder": states.mT, "joint": logits},
        [Token(*map(int, token)) for token in timed],
        SentencePieceProcessor(model_proto=source.read(config.tokenizer_file)).encode(SAMPLE_TEXT),
    )


def _nemo_modules(tree: dict[str, Any], weights: Weights) -> Any:
    from nemo.collections.asr import modules

    def build(section: str, kind: Any, **changes: Any) -> Any:
        known = inspect.signature(kind.__init__).parameters
        return kind(**{key: x for key, x in tree[section].items() if key in known} | changes)

    nemo = nn.Module()
    nemo.preprocessor = build("preprocessor", modules.AudioToMelSpectrogramPreprocessor)
    nemo.encoder = build("encoder", modules.ConformerEncoder)
    nemo.decoder = build("decoder", modules.RNNTDecoder)
    nemo.joint = build("joint", modules.RNNTJoint, log_softmax=False, fuse_loss_wer=False)
    # The mel filters are the only weights that an archive may lack.
    nemo.load_state_dict(nemo.preprocessor.state_dict(prefix="preprocessor.") | weights)
    return nemo.eval()
