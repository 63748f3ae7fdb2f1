"""Stops every rank at the step whose loss or gradient is not finite, before that can be saved."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from lightning.pytorch import Callback, LightningModule, Trainer
from torch import Tensor

from manyvoices.core.errors import InputError, some_of
from manyvoices.training.ranks import gathered


class RequireFinite(Callback):
    def __init__(self, model: str, name_of: Callable[[int], str]) -> None:
        self.model, self.name_of = model, name_of
        self.batches: list[tuple[float, Sequence[int]]] = []  # this step's losses, and their items
        self.gradient_norm = 0.0

    def note_loss(self, loss: Tensor, items: Sequence[int]) -> None:
        self.batches.append((loss.item(), items))

    def note_gradient(self, norm: Tensor | float) -> None:
        self.gradient_norm = float(norm)

    def on_train_batch_end(self, trainer: Trainer, module: LightningModule, *_: Any) -> None:
        if len(self.batches) < trainer.accumulate_grad_batches:
            return
        batches, self.batches = [one for some in gathered(self.batches) for one in some], []
        for loss, items in batches:
            if not math.isfinite(loss):
                raise self._error("loss", loss, trainer.global_step, items)
        if not math.isfinite(self.gradient_norm):  # which is of all the batches together
            every = [item for _, items in batches for item in items]
            raise self._error("gradient", self.gradient_norm, trainer.global_step, every)

    def _error(self, what: str, value: float, step: int, items: Sequence[int]) -> InputError:
        return InputError(
            f"The {what} of {self.model} is {value} at step {step}, on "
            f"{some_of(map(self.name_of, items), len(items))}. Check those, or lower the rates."
        )
