"""Parakeet-TDT from a .nemo archive or from a folder that transformers wrote."""

from dataclasses import fields
from functools import partial
from typing import Any

from huggingface_hub.errors import StrictDataclassError
from tokenizers import Tokenizer
from transformers import ParakeetEncoderConfig, ParakeetTDTConfig, PreTrainedConfig

from manyvoices.avasr import features
from manyvoices.avasr.config import ModelConfig
from manyvoices.avasr.importing import nemo_check, nemo_config
from manyvoices.avasr.importing.pieces import from_sentencepiece
from manyvoices.avasr.importing.sources import Source
from manyvoices.avasr.importing.weights import Weights, filled, renamed, split
from manyvoices.avasr.model import AVParakeet
from manyvoices.avasr.tokenizer import FILE as TOKENIZER
from manyvoices.core.clock import SAMPLE_RATE
from manyvoices.core.errors import InputError, some_of

NEMO_NAMES = {
    r"^encoder\.pre_encode\.conv\.": "encoder.subsampling.layers.",
    r"^encoder\.pre_encode\.out\.": "encoder.subsampling.linear.",
    r"\.conv\.batch_norm\.": ".conv.norm.",
    r"\.self_attn\.linear_([qkv])\.": r".self_attn.\1_proj.",
    r"\.self_attn\.linear_out\.": ".self_attn.o_proj.",
    r"\.self_attn\.linear_pos\.": ".self_attn.relative_k_proj.",
    r"\.self_attn\.pos_bias_": ".self_attn.bias_",
    r"^decoder\.prediction\.embed\.": "decoder.embedding.",
    r"^decoder\.prediction\.dec_rnn\.": "decoder.",
    r"^joint\.enc\.": "encoder_projector.",
    r"^joint\.pred\.": "decoder.decoder_projector.",
    r"^joint\.joint_net\.[12]\.": "joint.head.",  # 2 if the joint has dropout
}
NEMO_FILTERS = r"preprocessor\.featurizer\.(window|fb)$"  # which we compute ourselves
EXTRACTOR = {
    "sampling_rate": SAMPLE_RATE,
    "win_length": features.WINDOW,
    "hop_length": features.HOP,
    "n_fft": features.FFT_SIZE,
    "preemphasis": features.PRE_EMPHASIS,
}
SUBSAMPLING = {"subsampling_factor": 8, "subsampling_conv_stride": 2}


def convert(source: Source, weights: Weights) -> tuple[AVParakeet, Tokenizer]:
    if source.has(nemo_config.FILE):
        return from_nemo(source, weights)
    if source.has("config.json"):
        return _from_transformers(source, weights)
    raise InputError(
        f"{source} has neither {nemo_config.FILE} nor config.json beside it. "
        "Give the .nemo archive, or the whole folder."
    )


def from_nemo(source: Source, weights: Weights) -> tuple[AVParakeet, Tokenizer]:
    config = nemo_config.read_config(source)
    name = config.tokenizer_file
    tokenizer = from_sentencepiece(source.read(name), source.label(name))
    ours = renamed(split(weights, NEMO_FILTERS)[1], NEMO_NAMES, source)
    model = _backbone(config.arguments, ours, tokenizer, source)
    nemo_check.compare(model, tokenizer, source, config, weights)
    return model, tokenizer


def _from_transformers(source: Source, weights: Weights) -> tuple[AVParakeet, Tokenizer]:
    arguments = _transformers_arguments(source)
    for name in filter(source.has, ("preprocessor_config.json", "processor_config.json")):
        stated = source.read_json(name, dict[str, Any])
        _require(stated.get("feature_extractor", stated), EXTRACTOR, source.label(name))
    content = source.read(TOKENIZER)
    try:
        tokenizer = Tokenizer.from_buffer(content)
    except ValueError as error:
        label = source.label(TOKENIZER)
        raise InputError(f"{label} is damaged ({error}). Download it again.") from None
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return _backbone(arguments, weights, tokenizer, source), tokenizer


def _transformers_arguments(source: Source) -> dict[str, Any]:
    def own(config: Any) -> dict[str, Any]:
        """Leaves out what every model has, such as the library's version and the dtype."""
        common = {field.name for field in fields(PreTrainedConfig)}
        return {f.name: getattr(config, f.name) for f in fields(config) if f.name not in common}

    stated, label = source.read_json("config.json", dict[str, Any]), source.label("config.json")
    _require({"model_type": None} | stated, {"model_type": ParakeetTDTConfig.model_type}, label)
    try:
        config = ParakeetTDTConfig(**stated)
    except (StrictDataclassError, TypeError, ValueError) as error:
        raise InputError(f"{label}: {error}. Mend or restore the file.") from None
    assert isinstance(config.encoder_config, ParakeetEncoderConfig)
    encoder = own(config.encoder_config)
    _require(encoder, SUBSAMPLING, label)
    return own(config) | {"encoder_config": encoder | {"layerdrop": 0.0}}


def _require(stated: dict[str, Any], fixed: dict[str, Any], label: str) -> None:
    if wrong := [key for key, value in fixed.items() if stated.get(key, value) != value]:
        faults = (f"{key} is {stated[key]}, not {fixed[key]}" for key in wrong)
        raise InputError(f"{label}: {some_of(faults)}. Import a model built like Parakeet-TDT.")


def _backbone(
    arguments: dict[str, Any], weights: Weights, tokenizer: Tokenizer, source: Source
) -> AVParakeet:
    blank, pieces = arguments["blank_token_id"], tokenizer.get_vocab_size()
    # A tokenizer in transformers' format may list the blank too.
    if arguments["vocab_size"] != blank + 1 or pieces not in (blank, blank + 1):
        raise InputError(
            f"{source} predicts {arguments['vocab_size']} symbols with the blank at {blank}, but "
            f"its tokenizer has {pieces} pieces. Give the tokenizer that it was trained with."
        )
    if (activation := arguments.get("hidden_act", "relu")) != "relu":
        raise InputError(f"{source} has a {activation} joint. Give a checkpoint with a ReLU joint.")
    nested = {f"parakeet.{key}": x for key, x in weights.items()}
    return filled(partial(AVParakeet, ModelConfig(arguments)), nested, source)
