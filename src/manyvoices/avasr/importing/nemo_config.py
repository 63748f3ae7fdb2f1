"""The configuration in a .nemo archive, read as plain data: no class that it names is built."""

from dataclasses import dataclass
from typing import Any, Literal

import yaml
from pydantic import BaseModel, Field, NonNegativeInt, PositiveInt, ValidationError

from manyvoices.avasr import features
from manyvoices.avasr.config import AudioShape, parakeet_arguments
from manyvoices.avasr.importing.sources import Source
from manyvoices.core.clock import SAMPLE_RATE
from manyvoices.core.errors import InputError, some_of
from manyvoices.core.files import describe

FILE = "model_config.yaml"

# Settings that our network has no switch for, with the values that mean what it computes.
FIXED: dict[str, dict[str, list[Any]]] = {
    "preprocessor": {
        "sample_rate": [SAMPLE_RATE],
        "window_size": [features.WINDOW / SAMPLE_RATE],
        "window_stride": [features.HOP / SAMPLE_RATE],
        "window": ["hann"],
        "n_fft": [features.FFT_SIZE, None],
        "preemph": [features.PRE_EMPHASIS],
        "normalize": ["per_feature"],
        "lowfreq": [0],
        "highfreq": [SAMPLE_RATE // 2, None],
        "mag_power": [2],
        "mel_norm": ["slaney"],
        "log": [True],
        "log_zero_guard_type": ["add"],
        "log_zero_guard_value": [features.LOG_FLOOR],
        "frame_splicing": [1],
        "exact_pad": [False],
    },
    "encoder": {
        "subsampling": ["dw_striding"],
        "subsampling_factor": [8],
        "causal_downsampling": [False],
        "reduction": [None],
        "self_attention_model": ["rel_pos"],
        "att_context_size": [[-1, -1], None],
        "conv_norm_type": ["batch_norm"],
        "conv_context_size": [None],
    },
    "decoder": {"blank_as_pad": [True], "normalization_mode": [None]},
}
# What NeMo takes for those that are left out, where that is not one of the values above.
NEMO_DEFAULTS = {"window_size": 0.02, "subsampling": "striding", "subsampling_factor": 4}


class _Encoder(BaseModel):
    feat_in: PositiveInt
    n_layers: PositiveInt
    d_model: PositiveInt
    n_heads: PositiveInt = 4
    ff_expansion_factor: PositiveInt = 4
    subsampling_conv_channels: PositiveInt | Literal[-1] = -1  # -1 is d_model
    conv_kernel_size: PositiveInt = 31
    use_bias: bool = True
    xscaling: bool = True
    dropout: float = Field(0.1, ge=0, lt=1)
    dropout_att: float = Field(0, ge=0, lt=1)


class _Predictor(BaseModel):
    pred_hidden: PositiveInt
    pred_rnn_layers: PositiveInt


class _Decoder(BaseModel):
    prednet: _Predictor
    vocab_size: PositiveInt


class _JointNet(BaseModel):
    activation: Literal["relu"]  # the one that the fused loss computes


class _Joint(BaseModel):
    jointnet: _JointNet


class _Greedy(BaseModel):
    max_symbols: PositiveInt | None = None
    max_symbols_per_step: PositiveInt | None = None


class _Decoding(BaseModel):
    durations: list[NonNegativeInt] = Field(min_length=1)  # only a TDT model has them
    greedy: _Greedy = _Greedy()


class _Tokenizer(BaseModel):
    model_path: str


class _Model(BaseModel):
    preprocessor: dict[str, Any]
    encoder: _Encoder
    decoder: _Decoder
    joint: _Joint
    decoding: _Decoding
    tokenizer: _Tokenizer


@dataclass(frozen=True)
class NemoConfig:
    tree: dict[str, Any]  # as written
    arguments: dict[str, Any]  # of transformers' ParakeetTDTConfig
    tokenizer_file: str


def read_config(source: Source) -> NemoConfig:
    label, way_out = source.label(FILE), "Import a FastConformer with a TDT decoder."
    try:
        tree = yaml.load(source.read(FILE), yaml.CSafeLoader)
        model = _Model.model_validate(tree)
        arguments = _arguments(model)
    except yaml.YAMLError as error:
        raise InputError(f"{label} is not plain YAML: {error}. Download it again.") from None
    except ValueError as error:
        cause = describe(error) if isinstance(error, ValidationError) else error
        raise InputError(f"{label}: {cause}. {way_out}") from None
    if faults := [
        f"{section}.{key} is {found}, not {allowed[0]}"
        for section, settings in FIXED.items()
        for key, allowed in settings.items()
        if (found := tree[section].get(key, NEMO_DEFAULTS.get(key, allowed[0]))) not in allowed
    ]:
        raise InputError(f"{label}: {some_of(faults)}. Import a model built like Parakeet-TDT.")
    packed = model.tokenizer.model_path.removeprefix("nemo:").rpartition("/")[2]
    return NemoConfig(tree, arguments, packed)


def _arguments(model: _Model) -> dict[str, Any]:
    encoder, predictor, greedy = model.encoder, model.decoder.prednet, model.decoding.greedy
    channels = encoder.subsampling_conv_channels
    shape = AudioShape(
        mel_bins=encoder.feat_in,
        subsampling_channels=channels if channels > 0 else encoder.d_model,
        width=encoder.d_model,
        layers=encoder.n_layers,
        heads=encoder.n_heads,
        feed_forward=encoder.d_model * encoder.ff_expansion_factor,
        kernel=encoder.conv_kernel_size,
        joint_width=predictor.pred_hidden,
        predictor_layers=predictor.pred_rnn_layers,
        dropout=encoder.dropout,
    )
    arguments = parakeet_arguments(shape, model.decoder.vocab_size)
    arguments["encoder_config"] |= {
        "attention_bias": encoder.use_bias,
        "convolution_bias": encoder.use_bias,
        "scale_input": encoder.xscaling,
        "attention_dropout": encoder.dropout_att,
    }
    return arguments | {
        "durations": model.decoding.durations,
        "hidden_act": model.joint.jointnet.activation,
        "max_symbols_per_step": greedy.max_symbols or greedy.max_symbols_per_step or 10,
    }
