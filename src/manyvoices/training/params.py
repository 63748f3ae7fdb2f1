"""Parameters of the training runner."""

import math
from typing import Literal

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, PositiveInt

from manyvoices.core.params import Params


class ScheduleParams(Params):
    steps: NonNegativeInt
    rates: dict[str, PositiveFloat] = Field(min_length=1)  # peak rate by part; the rest is frozen
    warmup_steps: PositiveInt
    decay: Literal["noam", "cosine", "linear"]
    batch_seconds: PositiveFloat  # with padding
    select_every: PositiveInt | None = None  # steps between scorings, where a set names dev data

    def rate_factor(self, completed: int) -> float:
        """The share of the peak rate for the step after `completed` ones."""
        step = completed + 1
        if step <= self.warmup_steps:
            return step / self.warmup_steps
        if self.decay == "noam":
            return math.sqrt(self.warmup_steps / step)
        done = min((step - self.warmup_steps) / max(self.steps + 1 - self.warmup_steps, 1), 1)
        return 1 - done if self.decay == "linear" else (1 + math.cos(math.pi * done)) / 2


class OptimiserParams(Params):
    method: Literal["adamw", "muon"] = "adamw"
    betas: tuple[float, float]
    weight_decay: NonNegativeFloat
    clip_norm: PositiveFloat
    precision: Literal["32-true", "bf16-mixed"]


class ComputeParams(Params):
    """How to use the machine. No stage is stale after a change here."""

    device: Literal["auto", "cpu", "cuda"] = "auto"
    loader_workers: NonNegativeInt = 0
    threads: PositiveInt | None = None  # None leaves the choice to torch
    checkpoint_minutes: NonNegativeFloat = 10
