"""Parameters of the training runner."""

import math
from typing import Literal, Self

from pydantic import (
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    model_validator,
)

from manyvoices.core.params import Params

ALTERNATIVES = (
    ("steps", "epochs"),
    ("warmup_steps", "warmup_share"),
    ("batch_seconds", "batch_size"),
)


class ScheduleParams(Params):
    steps: NonNegativeInt | None = None
    epochs: PositiveInt | None = None
    rates: dict[str, PositiveFloat] = Field(min_length=1)  # peak rate by part; the rest is frozen
    warmup_steps: PositiveInt | None = None
    warmup_share: float | None = Field(None, ge=0, le=1)
    decay: Literal["noam", "cosine", "linear"]
    # What one rank holds at once: seconds with padding, or examples.
    batch_seconds: PositiveFloat | None = None
    batch_size: PositiveInt | None = None
    # In the same unit, for one step on all ranks together. None: a batch for each rank.
    global_batch: PositiveInt | PositiveFloat | None = None
    ema_decay: float | None = Field(None, gt=0, lt=1)
    select_every: PositiveInt | None = None  # steps between scorings, where a set names dev data

    @model_validator(mode="after")
    def _says_each_thing_once(self) -> Self:
        for one, other in ALTERNATIVES:
            if (getattr(self, one) is None) == (getattr(self, other) is None):
                raise ValueError(f"give either {one} or {other}, and leave the other null")
        if self.global_batch and self.global_batch % self.budget:
            raise ValueError(f"global_batch must be a multiple of the batch, {self.budget:g}")
        return self

    @property
    def budget(self) -> float:
        return self.batch_size or self.batch_seconds or 0

    @property
    def batches_a_step(self) -> int:
        return round((self.global_batch or self.budget) / self.budget)

    def shared_by(self, ranks: int) -> Self:
        if self.global_batch or ranks == 1:
            return self
        return self.model_copy(update={"global_batch": ranks * self.budget})

    def rate_factor(self, completed: int, steps: int) -> float:
        """The share of the peak rate for the step after `completed` ones, of `steps` in all."""
        step = completed + 1
        warmup = self.warmup_steps or max(math.ceil((self.warmup_share or 0) * steps), 1)
        if step <= warmup:
            return step / warmup
        if self.decay == "noam":
            return math.sqrt(warmup / step)
        done = min((step - warmup) / max(steps + 1 - warmup, 1), 1)
        return 1 - done if self.decay == "linear" else (1 + math.cos(math.pi * done)) / 2


class OptimiserParams(Params):
    method: Literal["adamw", "muon"] = "adamw"
    betas: tuple[float, float]
    weight_decay: NonNegativeFloat
    clip_norm: PositiveFloat
    precision: Literal["32-true", "bf16-mixed"]


class LoraParams(Params):
    rank: PositiveInt
    alpha: PositiveFloat
    dropout: float = Field(ge=0, lt=1)
    targets: tuple[str, ...] | None = None  # expressions for whole module names; None: the model's


class ComputeParams(Params):
    """How to use the machine. No stage is stale after a change here."""

    device: Literal["auto", "cpu", "cuda"] = "auto"
    loader_workers: NonNegativeInt = 0
    threads: PositiveInt | None = None  # None leaves the choice to torch
    threads_by_track: dict[str, PositiveInt] = Field({})
    checkpoint_minutes: NonNegativeFloat = 10
    launcher: tuple[str, ...] = ()  # a torchrun command that starts the ranks of a model's stages
    strategy: Literal["ddp", "zero2"] = "ddp"  # how several ranks train

    def of(self, track: str) -> Self:
        return self.model_copy(update={"threads": self.threads_by_track.get(track, self.threads)})
