"""Checkpoints from which an interrupted run continues."""

import time
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.plugins.io import CheckpointIO

from manyvoices.core.files import whole


class SafeCheckpointIO(CheckpointIO):
    """Writes whole files, and reads them without running any code that they may hold."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, *_: Any, **__: Any) -> None:
        with whole(Path(path)) as draft:
            torch.save(checkpoint, draft)

    def load_checkpoint(self, path: Any, *_: Any, **__: Any) -> dict[str, Any]:
        checkpoint: dict[str, Any] = torch.load(path, "cpu", weights_only=True)
        return checkpoint

    def remove_checkpoint(self, path: Any) -> None:
        Path(path).unlink(missing_ok=True)


class SaveNowAndThen(Callback):
    """Saves just before a step's first batch, when no gradient is half accumulated."""

    def __init__(self, path: Path, minutes: float) -> None:
        self.path, self.seconds = path, 60 * minutes
        self.last = time.monotonic()

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        self.step = trainer.global_step

    def on_train_batch_start(self, trainer: Trainer, module: LightningModule, *_: Any) -> None:
        stepped, self.step = trainer.global_step > self.step, trainer.global_step
        if stepped and trainer.strategy.broadcast(time.monotonic() - self.last >= self.seconds):
            trainer.save_checkpoint(self.path)
            self.last = time.monotonic()
