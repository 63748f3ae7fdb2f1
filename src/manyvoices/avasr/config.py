"""The shape of a model. Plain dataclasses, so that models need nothing but torch to be built."""

from dataclasses import dataclass
from typing import Any, Literal

Sense = Literal["audio", "video"]


def _require_divisible(width: int, **divisors: int) -> None:
    for name, divisor in divisors.items():
        if divisor < 1 or width % divisor:
            raise ValueError(f"{name} ({divisor}) must divide width ({width})")


@dataclass(frozen=True)
class AudioShape:
    """A Parakeet-TDT to be trained from nothing."""

    mel_bins: int
    subsampling_channels: int
    width: int
    layers: int
    heads: int
    feed_forward: int
    kernel: int
    joint_width: int
    predictor_layers: int
    dropout: float

    def __post_init__(self) -> None:
        _require_divisible(self.width, heads=self.heads)
        if self.mel_bins % 8 or self.kernel % 2 == 0:
            raise ValueError("mel_bins must be a multiple of 8, and kernel odd")


@dataclass(frozen=True)
class VisualConfig:
    """AV-HuBERT's video path."""

    frame_size: int  # mouth crops are scaled to this, and then cut to `crop_size`
    crop_size: int
    channels: tuple[int, ...]  # of each ResNet stage; the stem has the first stage's
    blocks: int  # in each stage
    width: int
    layers: int
    heads: int
    feed_forward: int
    position_kernel: int
    position_groups: int
    dropout: float
    chunk_frames: int = 500
    attention_reach: int | None = None  # frames to either side; None is the whole chunk
    # Keep black frames out of the ResNet. Beside them the movement of real lips is too faint for a
    # new encoder to pick up; the published one has learnt to see them.
    skip_gaps: bool = False

    def __post_init__(self) -> None:
        _require_divisible(self.width, heads=self.heads, position_groups=self.position_groups)
        if not 0 < self.crop_size <= self.frame_size:
            raise ValueError("crop_size must be positive and at most frame_size")


@dataclass(frozen=True)
class FusionConfig:
    variant: Literal["gate", "released-gate", "film"]
    position: Literal["input", "output"]  # of each encoder layer
    after_subsampling: bool = False  # one more fusion, ahead of the first layer's
    dropout: float = 0.1
    initial_audio_share: float = 0.99  # what a new gate lets through

    def __post_init__(self) -> None:
        if not 0 < self.initial_audio_share < 1:
            raise ValueError("initial_audio_share must lie between 0 and 1")


@dataclass(frozen=True)
class ModelConfig:
    parakeet: dict[str, Any]  # arguments of transformers' ParakeetTDTConfig
    attention_reach: int | None = None  # encoder frames to either side; None is everything
    ctc_head: bool = False  # for an auxiliary loss in training
    visual: VisualConfig | None = None  # None, with `fusion`, in an audio backbone
    fusion: FusionConfig | None = None
    senses: tuple[Sense, ...] = ("audio",)  # a control keeps the architecture and loses a sense


def parakeet_arguments(shape: AudioShape, tokens: int) -> dict[str, Any]:
    """The layout of NVIDIA's Parakeet-TDT at another size. The blank follows the tokens."""
    return {
        "vocab_size": tokens + 1,
        "blank_token_id": tokens,
        "pad_token_id": tokens,
        "durations": [0, 1, 2, 3, 4],
        "decoder_hidden_size": shape.joint_width,
        "num_decoder_layers": shape.predictor_layers,
        "encoder_config": {
            "num_mel_bins": shape.mel_bins,
            "subsampling_conv_channels": shape.subsampling_channels,
            "hidden_size": shape.width,
            "num_hidden_layers": shape.layers,
            "num_attention_heads": shape.heads,
            "intermediate_size": shape.feed_forward,
            "conv_kernel_size": shape.kernel,
            "attention_bias": False,
            "convolution_bias": False,
            "scale_input": False,
            "layerdrop": 0.0,
            "dropout": shape.dropout,
            "activation_dropout": shape.dropout,
            "attention_dropout": shape.dropout,
        },
    }
