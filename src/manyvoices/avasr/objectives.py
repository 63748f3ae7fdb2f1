"""What the recogniser and the lip-reader are trained to minimise."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

from manyvoices.avasr.model import AVParakeet, Inputs, LipReader
from manyvoices.avasr.tdt_loss import tdt_loss


@dataclass
class Batch:
    inputs: Inputs
    targets: Tensor  # (batch, tokens)
    tokens: Tensor  # (batch,)

    def to(self, device: torch.device) -> "Batch":
        return Batch(self.inputs.to(device), self.targets.to(device), self.tokens.to(device))


def transducer_loss(
    model: AVParakeet, batch: Batch, *, sigma: float, omega: float, ctc_weight: float
) -> Tensor:
    parakeet, blank = model.parakeet, model.layout.blank_token_id
    states, steps = model(batch.inputs)
    # Without autocast: oneDNN's bfloat16 LSTM is missing on many processors, and it is cheap.
    with torch.autocast(states.device.type, enabled=False):
        predicted = parakeet.decoder(functional.pad(batch.targets, (1, 0), value=blank))
    loss = tdt_loss(
        parakeet.encoder_projector(states),
        predicted,
        parakeet.joint.head,
        batch.targets,
        steps,
        batch.tokens,
        blank=blank,
        durations=model.layout.durations,
        sigma=sigma,
        omega=omega,
    ).mean()
    if model.ctc_head is not None:
        loss = loss + ctc_weight * _ctc_loss(model.ctc_head(states), steps, batch, blank)
    return loss


def lip_reading_loss(model: LipReader, batch: Batch) -> Tensor:
    logits = model(batch.inputs)
    return _ctc_loss(logits, batch.inputs.lengths, batch, blank=logits.shape[-1] - 1)


def _ctc_loss(logits: Tensor, lengths: Tensor, batch: Batch, blank: int) -> Tensor:
    scores = logits.float().log_softmax(-1).transpose(0, 1)
    targets = functional.pad(batch.targets, (0, 1))  # torch refuses a batch without any token
    losses = functional.ctc_loss(scores, targets, lengths, batch.tokens, blank, "none", True)
    return losses.mean()
