"""Batch norm's running statistics on several ranks, as one process would have them.

Each batch is normalised by itself on any number of ranks, so the gradients already agree.
"""

from typing import Any

import torch
from lightning.pytorch import Callback, LightningModule, Trainer
from torch import Tensor
from torch.nn.modules.batchnorm import _BatchNorm


class SharedStatistics(Callback):
    """After each batch, every rank applies all ranks' updates, in the order of their batches."""

    def on_train_start(self, trainer: Trainer, module: LightningModule) -> None:
        self.norms: list[Any] = [
            one for one in module.modules() if isinstance(one, _BatchNorm) and one.training
        ]
        self.statistics = [x for one in self.norms for x in (one.running_mean, one.running_var)]

    def on_train_batch_start(self, *_: Any) -> None:
        if self.norms:
            self.values, self.counts = torch.cat(self.statistics), self._counts()

    def on_train_batch_end(self, trainer: Trainer, *_: Any) -> None:
        if not self.norms:
            return
        # A layer that ran n times took each of its values v to (1 - momentum)^n v + something.
        calls = self._counts() - self.counts
        layers = zip(self.norms, calls, strict=True)
        kept = torch.cat([((1 - x.momentum) ** n).expand(2 * x.num_features) for x, n in layers])
        added = torch.cat(self.statistics) - kept * self.values

        values, every = self.values, trainer.strategy.all_gather
        for share, term in every(torch.stack([kept, added])):
            values = share * values + term
        torch._foreach_copy_(self.statistics, values.split([len(x) for x in self.statistics]))
        for norm, count in zip(self.norms, self.counts + every(calls).sum(0), strict=True):
            norm.num_batches_tracked.copy_(count)

    def _counts(self) -> Tensor:
        return torch.stack([norm.num_batches_tracked for norm in self.norms])
