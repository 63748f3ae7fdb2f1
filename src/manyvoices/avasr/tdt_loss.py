"""The token-and-duration transducer loss (Xu et al., 2023), fused with the joint network.

The (batch, steps, tokens, vocabulary) logits never exist. The forward pass runs the joint on tiles
of lattice cells and keeps a few numbers for each cell. The backward pass runs it again, only on the
cells through which some probability passes.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from manyvoices.avasr.lattice import NO_ARC, Arcs, flows
from manyvoices.avasr.masks import valid_frames

MIN_OCCUPANCY = 1e-8  # a cell's gradient is proportional to this share of the paths
TILE_LOGITS = {"cpu": 1 << 20, "cuda": 1 << 25}  # to stay in cache; to keep a GPU busy


def tdt_loss(
    encoded: Tensor,
    predicted: Tensor,
    head: nn.Linear,
    targets: Tensor,
    steps: Tensor,
    tokens: Tensor,
    *,
    blank: int,
    durations: Sequence[int],
    sigma: float = 0.0,
    omega: float = 0.0,
) -> Tensor:
    """Each row's negative log-likelihood under the joint `head(relu(encoded + predicted))`.

    `encoded` is (batch, steps, width), `predicted` (batch, tokens + 1, width) and `targets` (batch,
    tokens); `steps` and `tokens` are each row's lengths, and a row may have no token. `sigma` is
    taken off every token's log-probability. With chance `omega` the batch gets RNN-T's loss.
    """
    device = encoded.device.type
    autocast = torch.is_autocast_enabled(device)
    dtype = torch.get_autocast_dtype(device) if autocast else head.weight.dtype
    plain = omega > 0 and bool(torch.rand(()) < omega)
    lattice = Lattice(
        labels=functional.pad(targets, (0, 1)).where(
            valid_frames(tokens, predicted.shape[1]), blank
        ),
        steps=steps,
        tokens=tokens,
        blank=blank,
        vocabulary=head.out_features - len(durations),
        durations=() if plain else tuple(durations),
        sigma=0.0 if plain else sigma,
    )
    with torch.autocast(device, enabled=False):
        joint = (x.to(dtype).contiguous() for x in (encoded, predicted, head.weight, head.bias))
        losses: Tensor = _FusedLoss.apply(*joint, lattice)  # type: ignore[no-untyped-call]
    return losses


@dataclass(frozen=True)
class Lattice:
    labels: Tensor  # (batch, tokens + 1): the token that leads out of each position
    steps: Tensor
    tokens: Tensor
    blank: int
    vocabulary: int  # with the blank
    durations: tuple[int, ...]  # empty for plain RNN-T
    sigma: float


@dataclass(frozen=True)
class Tile:
    """Some lattice cells, as flat indices, and the joint network's work on them."""

    cells: Tensor
    encoded_rows: Tensor
    predicted_rows: Tensor
    hidden: Tensor
    logits: Tensor


def _tiles(cells: Tensor, joint: Sequence[Tensor]) -> Iterator[Tile]:
    encoded, predicted, weight, bias = joint
    steps, positions = encoded.shape[1], predicted.shape[1]
    size = max(TILE_LOGITS.get(weight.device.type, TILE_LOGITS["cpu"]) // len(weight), 1)
    # Matrix units are several times slower on a width such as 1030 than on a multiple of 8.
    extra = -len(weight) % 8
    weight, bias = functional.pad(weight, (0, 0, 0, extra)), functional.pad(bias, (0, extra))
    for part in cells.split(size):
        encoded_rows = part // positions
        predicted_rows = encoded_rows // steps * positions + part % positions
        hidden = encoded.flatten(0, 1).index_select(0, encoded_rows)
        hidden.add_(predicted.flatten(0, 1).index_select(0, predicted_rows)).relu_()
        logits = functional.linear(hidden, weight, bias)[:, : len(weight) - extra]
        yield Tile(part, encoded_rows, predicted_rows, hidden, logits)


def _score_arcs(joint: Sequence[Tensor], lattice: Lattice, exact: torch.dtype) -> Arcs:
    encoded, predicted = joint[:2]
    valid = (
        valid_frames(lattice.steps, encoded.shape[1])[:, :, None]
        & valid_frames(lattice.tokens + 1, predicted.shape[1])[:, None, :]
    )
    blank, label = encoded.new_full((2, valid.numel()), -math.inf, dtype=exact)
    slot = encoded.new_zeros(valid.numel(), max(len(lattice.durations), 1), dtype=exact)
    for tile in _tiles(valid.flatten().nonzero()[:, 0], joint):
        scores = tile.logits[:, : lattice.vocabulary].log_softmax(-1, dtype=exact)
        wanted = lattice.labels.flatten()[tile.predicted_rows, None]
        blank[tile.cells] = scores[:, lattice.blank] - lattice.sigma
        label[tile.cells] = scores.gather(1, wanted)[:, 0] - lattice.sigma
        if lattice.durations:
            slot[tile.cells] = tile.logits[:, lattice.vocabulary :].log_softmax(-1, dtype=exact)
    return Arcs(
        blank.view(valid.shape),
        label.view(valid.shape),
        slot.view(*valid.shape, -1),
        blank_jumps=tuple(duration or NO_ARC for duration in lattice.durations) or (1,),
        label_jumps=lattice.durations or (0,),
        steps=lattice.steps,
        tokens=lattice.tokens,
    )


class _FusedLoss(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, encoded: Tensor, predicted: Tensor, weight: Tensor, bias: Tensor, lattice: Lattice
    ) -> Tensor:
        joint = (encoded, predicted, weight, bias)
        flow = flows(_score_arcs(joint, lattice, torch.promote_types(weight.dtype, torch.float32)))
        ctx.save_for_backward(*joint, flow.blank, flow.label, flow.slot)
        ctx.lattice = lattice
        return -flow.log_likelihood

    @staticmethod
    def backward(ctx: Any, *upstream: Tensor) -> tuple[Tensor | None, ...]:
        *joint, blank_flow, label_flow, slot_flow = ctx.saved_tensors
        lattice: Lattice = ctx.lattice
        encoded, _, weight, _ = joint
        exact, vocabulary = blank_flow.dtype, lattice.vocabulary
        occupancy = (blank_flow + label_flow).flatten()
        gradients = [torch.zeros_like(tensor, dtype=exact) for tensor in joint]
        to_encoded, to_predicted, to_weight, to_bias = gradients

        for tile in _tiles((occupancy > MIN_OCCUPANCY).nonzero()[:, 0], joint):
            # For each softmax: what it predicts, weighted by occupancy, less what the paths did.
            share = occupancy[tile.cells, None]
            error = torch.zeros_like(tile.logits, dtype=exact)
            error[:, :vocabulary] = tile.logits[:, :vocabulary].softmax(-1, dtype=exact) * share
            error[:, lattice.blank] -= blank_flow.flatten()[tile.cells]
            wanted = lattice.labels.flatten()[tile.predicted_rows, None]
            error.scatter_add_(1, wanted, -label_flow.flatten()[tile.cells, None])
            if lattice.durations:
                guessed = tile.logits[:, vocabulary:].softmax(-1, dtype=exact) * share
                error[:, vocabulary:] = guessed - slot_flow.flatten(0, 2)[tile.cells]
            error *= upstream[0][tile.encoded_rows // encoded.shape[1], None]

            to_bias += error.sum(0)
            error = error.to(weight.dtype)
            if ctx.needs_input_grad[2]:
                to_weight += error.T @ tile.hidden
            to_hidden = (error @ weight).mul_(tile.hidden.sign()).to(exact)
            to_encoded.flatten(0, 1).index_add_(0, tile.encoded_rows, to_hidden)
            to_predicted.flatten(0, 1).index_add_(0, tile.predicted_rows, to_hidden)
        return (*(gradient.to(weight.dtype) for gradient in gradients), None)
