"""The joint network and TDT loss, forward and backward, against transformers' `tdt_loss`."""

from dataclasses import asdict
from typing import Any

import torch
from torch import Tensor
from transformers.loss.loss_tdt import tdt_loss as stock_tdt_loss

from benchmarks.measure import measure, require_agreement
from manyvoices.avasr.tdt_loss import tdt_loss

VOCABULARY, WIDTH, DURATIONS, SIGMA = 1025, 640, [0, 1, 2, 3, 4], 0.02
BLANK = VOCABULARY - 1


class Problem:
    def __init__(self, batch: int, steps: int, tokens: int, device: torch.device) -> None:
        torch.manual_seed(0)
        with device:
            self.encoded = torch.randn(batch, steps, WIDTH, requires_grad=True)
            self.predicted = torch.randn(batch, tokens + 1, WIDTH, requires_grad=True)
            self.head = torch.nn.Linear(WIDTH, VOCABULARY + len(DURATIONS))
            self.targets = torch.randint(BLANK, (batch, tokens))
            self.lengths = torch.full((batch,), steps), torch.full((batch,), tokens)
        self.mixed = torch.autocast(device.type, torch.bfloat16, device.type == "cuda")

    def ours(self) -> list[Tensor]:
        joint = (self.encoded, self.predicted, self.head)
        with self.mixed:
            losses = tdt_loss(
                *joint, self.targets, *self.lengths, blank=BLANK, durations=DURATIONS, sigma=SIGMA
            )
        return self._with_gradients(losses.mean())

    def peer(self) -> list[Tensor]:
        with self.mixed as context:
            dtype = context.fast_dtype if self.encoded.is_cuda else torch.float32
            hidden = self.encoded.to(dtype)[:, :, None] + self.predicted.to(dtype)[:, None]
            logits = self.head(hidden.relu()).split([VOCABULARY, len(DURATIONS)], -1)
        arguments = (self.targets, *self.lengths, BLANK, DURATIONS, SIGMA, "mean_batch")
        return self._with_gradients(stock_tdt_loss(*logits, *arguments))

    def _with_gradients(self, loss: Tensor) -> list[Tensor]:
        inputs = [self.encoded, self.predicted, *self.head.parameters()]
        return [loss.detach(), *torch.autograd.grad(loss, inputs)]


def run(device: torch.device) -> dict[str, Any]:
    """50 s windows: 16 in bfloat16 on a GPU, one in float32 on a CPU."""
    batch = 16 if device.type == "cuda" else 1
    Problem(1, 10, 3, device).ours()  # compiles the lattice
    problem, results = Problem(batch, 625, 180, device), {}
    ours = measure(lambda: results.update(ours=problem.ours()), device, repeats=5)
    peer = measure(lambda: results.update(peer=problem.peer()), device, repeats=2)
    tolerance = 2e-2 if device.type == "cuda" else 2e-3
    difference = require_agreement(results["ours"], results["peer"], tolerance)
    return {
        "speedup": peer.seconds / ours.seconds,
        "memory_ratio": ours.peak_mb / peer.peak_mb,
        "relative_difference": difference,
        "batch": batch,
        "ours": asdict(ours),
        "peer": {"name": "transformers.tdt_loss", **asdict(peer)},
    }
