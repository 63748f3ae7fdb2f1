"""An exponential moving average of the learnt weights. It never feeds back into training."""

from typing import Any

import torch
from lightning.pytorch import Callback, LightningModule, Trainer
from torch import Tensor, nn

from manyvoices.training.weights import learnt


class Average(Callback):
    """Starts at the initial weights. Held in float32, where small changes do not round away."""

    def __init__(self, model: nn.Module, decay: float) -> None:
        self.model, self.decay, self.steps = model, decay, 0
        self.weights: dict[str, Tensor] = {
            name: weight.detach().to(torch.float32, copy=True)
            for name, weight in learnt(model).items()
        }

    def state_dict(self) -> dict[str, Any]:
        return {"weights": self.weights, "steps": self.steps}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.weights, self.steps = state_dict["weights"], state_dict["steps"]

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        self.weights = {name: weight.to(module.device) for name, weight in self.weights.items()}

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        if trainer.global_step > self.steps:  # not while gradients accumulate
            self.steps = trainer.global_step
            current = [weight.detach().float() for weight in learnt(self.model).values()]
            torch._foreach_lerp_(list(self.weights.values()), current, 1 - self.decay)
