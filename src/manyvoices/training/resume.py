"""Checkpoints from which an interrupted run continues."""

import os
import signal
import sys
import threading
import time
from pathlib import Path
from typing import Any

import torch
from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.plugins.io import CheckpointIO

from manyvoices.core.files import clear_drafts, whole
from manyvoices.core.orphans import die_with_parent
from manyvoices.training.ranks import gathered

STOP_SIGNALS = (signal.SIGTERM, signal.SIGUSR1)  # a scheduler's notice of pre-emption


def flush(*paths: Path) -> None:
    """Wait until these files and folders would outlast a power cut."""
    for path in paths:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


class SafeCheckpointIO(CheckpointIO):
    """Writes whole files, and reads them without running any code that they may hold."""

    def save_checkpoint(self, checkpoint: dict[str, Any], path: Any, *_: Any, **__: Any) -> None:
        clear_drafts(Path(path))
        with whole(Path(path)) as draft:
            with draft.open("wb") as file:  # given a path, torch does not say why a write failed
                torch.save(checkpoint, file)
            flush(draft)
        flush(Path(path).parent)

    def load_checkpoint(self, path: Any, *_: Any, **__: Any) -> dict[str, Any]:
        checkpoint: dict[str, Any] = torch.load(path, "cpu", weights_only=True)
        return checkpoint

    def remove_checkpoint(self, path: Any) -> None:
        Path(path).unlink(missing_ok=True)


class SaveNowAndThen(Callback):
    """Saves just before a step's first batch, when no gradient is half accumulated. After a stop
    signal to any rank, all save there and exit."""

    def __init__(self, path: Path, minutes: float) -> None:
        self.path, self.seconds = path, 60 * minutes
        self.last, self.signalled = time.monotonic(), False

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        self.step = trainer.global_step
        for number in STOP_SIGNALS:  # Lightning puts the earlier handlers back when it ends
            signal.signal(number, self._note)

    def on_train_batch_start(self, trainer: Trainer, module: LightningModule, *_: Any) -> None:
        stepped, self.step = trainer.global_step > self.step, trainer.global_step
        if not stepped:
            return
        is_due = time.monotonic() - self.last >= self.seconds
        due, stop = map(any, zip(*gathered((is_due, self.signalled)), strict=True))
        if due or stop:
            trainer.save_checkpoint(self.path)
            self.last = time.monotonic()
        if stop:
            sys.exit(f"Stopped by a signal, and saved after step {self.step}. Run again to go on.")

    def _note(self, *_: Any) -> None:
        self.signalled = True


def serve_until_parent_ends(_: int) -> None:
    """For a loader's workers. A stop signal to the whole job must leave them to finish the step."""
    if sys.platform != "linux":
        return

    def await_parent() -> None:
        while signal.sigwaitinfo(STOP_SIGNALS).si_pid != os.getppid():
            pass
        os._exit(0)

    die_with_parent()
    signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    threading.Thread(target=await_parent, daemon=True).start()
