"""What watches a run: its progress bar and curves, and the choice of its best weights."""

import time
from collections.abc import Callable
from typing import Any

import torch
from lightning.pytorch import Callback, LightningModule, Trainer
from tqdm import tqdm

from manyvoices.core import journal
from manyvoices.core.progress import progress
from manyvoices.training.history import Curves
from manyvoices.training.weights import unfrozen_state

CURVE_POINTS = 100
REPORT_SECONDS = 60  # between reports of the loss, where the curve's points are further apart


class Monitor(Callback):
    """`judge` scores the model as it stands, lower being better, every `judge_every` steps and at
    the end. The best weights are put back when training ends."""

    def __init__(
        self, label: str, judge: Callable[[], float] | None, judge_every: int | None
    ) -> None:
        self.label, self.judge, self.judge_every = label, judge, judge_every
        self.curves: Curves = {}
        self.losses: list[float] = []  # since the last point of the curve
        self.best: dict[str, torch.Tensor] = {}

    def state_dict(self) -> dict[str, Any]:
        return {"curves": self.curves, "losses": self.losses, "best": self.best}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        self.curves, self.losses, self.best = (state_dict[key] for key in self.state_dict())

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        self.step = trainer.global_step
        self.bar: tqdm[None] = progress(None, self.label, trainer.max_steps, self.step)
        self.bar.disable = not trainer.is_global_zero
        self.reported = time.monotonic()

    def on_train_batch_end(
        self, trainer: Trainer, module: LightningModule, outputs: Any, *_: Any
    ) -> None:
        step, last = trainer.global_step, trainer.global_step == trainer.max_steps
        share = trainer.strategy.reduce(outputs["loss"].clone())  # of its step's mean
        self.losses.append(float(share) * trainer.accumulate_grad_batches)
        if step == self.step:
            return
        self.step = step
        if last or step % max(trainer.max_steps // CURVE_POINTS, 1) == 0:
            loss = sum(self.losses) / len(self.losses)
            self._add("loss", step, loss)
            self.losses = []
            self.bar.set_postfix(loss=f"{loss:.2f}", refresh=False)
        elif time.monotonic() - self.reported >= REPORT_SECONDS:
            # Not stored, since an output may not depend on the clock.
            latest = self.losses[-trainer.accumulate_grad_batches :]
            self._report("step_loss", step, sum(latest) / len(latest))
        if self.judge and self.judge_every and (last or step % self.judge_every == 0):
            self._keep_if_best(module, step, self.judge)
        self.bar.update()

    def on_train_end(self, trainer: Trainer, module: LightningModule) -> None:
        self.bar.close()
        if self.best:
            module.load_state_dict(self.best, strict=False)

    def _keep_if_best(self, module: LightningModule, step: int, judge: Callable[[], float]) -> None:
        module.eval()
        score = judge()
        module.train()
        if all(score <= earlier for _, earlier in self.curves.get("selection_error", [])):
            self.best = {name: x.to("cpu", copy=True) for name, x in unfrozen_state(module).items()}
        self._add("selection_error", step, score)

    def _add(self, curve: str, step: int, value: float) -> None:
        self.curves.setdefault(curve, []).append((step, value))
        self._report(curve, step, value)

    def _report(self, curve: str, step: int, value: float) -> None:
        journal.point(curve, step, value)
        self.reported = time.monotonic()
