"""Parameters of the recogniser's training and decoding."""

from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from manyvoices.avasr.config import AudioShape, Sense, VisualConfig
from manyvoices.core.params import Params


class AugmentParams(Params):
    """What is left out is off."""

    join: PositiveInt = 1  # examples laid end to end in a row, so that clips resemble recordings
    crop_shift: NonNegativeInt = 0  # pixels by which the crop may leave the centre
    blur_sigma: tuple[PositiveFloat, PositiveFloat] | None = None
    rotation_share: float = Field(0, ge=0, le=1)  # of the examples
    rotation_degrees: tuple[NonNegativeFloat, NonNegativeFloat] = (0, 0)  # a walk's noise and limit
    brightness_share: float = Field(0, ge=0, le=1)
    brightness: tuple[NonNegativeFloat, NonNegativeFloat] = (0, 0)
    video_mask_frames: NonNegativeInt = 0  # the longest of one mask a second
    wave_mask_samples: NonNegativeInt = 0  # the longest of one mask every two seconds
    frequency_masks: NonNegativeInt = 0
    frequency_mask_bins: NonNegativeInt = 0
    time_masks: NonNegativeInt = 0
    time_mask_share: float = Field(0, ge=0, le=1)


class LossParams(Params):
    sigma: NonNegativeFloat
    omega: float = Field(ge=0, le=1)
    ctc_weight: NonNegativeFloat


class TrainedParams(Params):
    set: str
    schedule: str
    augment: str


class BackboneParams(TrainedParams):
    shape: AudioShape
    tokens: PositiveInt  # at most
    attention_reach: PositiveInt | None = None


class LipsParams(TrainedParams):
    shape: VisualConfig


class FusedParams(TrainedParams):
    lips: str
    senses: tuple[Sense, ...] = Field(("audio", "video"), min_length=1)


class TunedParams(TrainedParams):
    init: str


class ImportParams(Params):
    kind: Literal["parakeet", "av-hubert", "av-parakeet"]
    source: str  # hub id, optionally with @revision, or path
    member: str | None = None  # the folder or file inside `source`, where it holds several models


class DecodeParams(Params):
    mode: Literal["whole", "per-track", "per-asd-segment"] = "whole"
    precision: Literal["float32", "bfloat16"] = "float32"
    window_seconds: float = Field(400, ge=4)  # a longer stretch is encoded in overlapping windows
    context_seconds: NonNegativeFloat = 20  # to either side of such a window
    stall_seconds: PositiveFloat | None = 5  # of a moving mouth without words, to decode again
