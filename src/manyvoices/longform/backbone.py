"""What a model must offer to be trained and decoded by this track."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn

from manyvoices.core.clock import SAMPLE_RATE
from manyvoices.core.types import Segment, Transcript


@dataclass(frozen=True)
class Clip:
    """Sound at 16 kHz. Times count from its first sample."""

    samples: NDArray[np.float32]
    transcript: Transcript = ()  # the target, in training
    language: str | None = None  # ISO 639-1; None leaves it to the model

    @property
    def seconds(self) -> float:
        return len(self.samples) / SAMPLE_RATE


@dataclass(frozen=True)
class Reply:
    """Every whole segment that the model wrote, in order of start, without non-speech marks."""

    segments: Transcript  # speakers are named within this reply only
    finished: bool  # False if the token budget or a loop ended it
    looped: bool = False
    remnant: Segment | None = None  # the segment that was cut off, with its loop said once
    language: str | None = None  # where the model detects it


class Backbone(Protocol):
    """A module of `longform.backbones` makes one with `load(folder, precision)`."""

    model: nn.Module
    window_seconds: float  # the most that it hears at once
    context_tokens: int  # the most that `tokens_of` may give for one example
    names_speakers: bool  # whether its replies tell speakers apart
    lora_targets: Sequence[str]  # regular expressions for whole module names

    def frozen(self) -> Mapping[str, Sequence[nn.Module]]:
        """Named parts that stay in evaluation mode while adapters learn."""

    def tokens_of(self, seconds: float, transcript: Transcript) -> int:
        """The positions that such a training example takes. Cheap: it needs no sound."""

    def collate(self, clips: Sequence[Clip]) -> Any:
        """A batch of tensors for `loss`. Runs in a loader process, so it leaves `model` alone."""

    def loss(self, batch: Any) -> Tensor:
        """The mean over clips of the mean over each reply's tokens."""

    def decode(self, clips: Sequence[Clip], temperature: float = 0, seed: int = 0) -> list[Reply]:
        """The same arguments give the same replies, whichever clips share the batch."""
