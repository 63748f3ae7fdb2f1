"""The forward-backward pass over a transducer's lattice of (step, tokens emitted) cells."""

import math
from dataclasses import dataclass

import numba
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

NO_ARC = -1


@dataclass(frozen=True)
class Arcs:
    """Log-probabilities of leaving each cell; -inf in padding. An arc pairs a symbol with a slot.

    A path starts in cell (0, 0) and ends with a blank that lands just past the row's last step.
    """

    blank: Tensor  # (batch, steps, tokens + 1)
    label: Tensor  # the same shape: the next token of the target
    slot: Tensor  # (batch, steps, tokens + 1, slots)
    blank_jumps: tuple[int, ...]  # for each slot, the steps that a blank advances, or NO_ARC
    label_jumps: tuple[int, ...]
    steps: Tensor  # (batch,)
    tokens: Tensor  # (batch,)


@dataclass(frozen=True)
class Flows:
    """The share of all paths' probability that passes along each arc."""

    log_likelihood: Tensor  # (batch,)
    blank: Tensor
    label: Tensor
    slot: Tensor


def flows(arcs: Arcs) -> Flows:
    if arcs.blank.is_cuda:
        from manyvoices.avasr.lattice_gpu import path_sums_gpu

        before, after = path_sums_gpu(arcs)
    else:
        before, after = path_sums(arcs)
    log_likelihood = after[:, 0, 0]
    before = before - log_likelihood[:, None, None]

    steps, reach = before.shape[1], max(arcs.blank_jumps + arcs.label_jumps)
    after = functional.pad(after, (0, 1, 0, reach), value=-math.inf)
    after_blank = after[:, :, :-1].clone()
    after_blank[torch.arange(len(after)), arcs.steps, arcs.tokens] = 0  # only a blank may finish

    def through(symbol: Tensor, jumps: tuple[int, ...], rest: Tensor) -> Tensor:
        flow = torch.zeros_like(arcs.slot)
        for index, jump in enumerate(jumps):
            if jump != NO_ARC:
                paths = (before + rest[:, jump : jump + steps]).to(symbol.dtype)
                flow[..., index] = (paths + symbol + arcs.slot[..., index]).exp()
        return flow

    blank = through(arcs.blank, arcs.blank_jumps, after_blank)
    label = through(arcs.label, arcs.label_jumps, after[:, :, 1:])
    return Flows(log_likelihood.to(blank.dtype), blank.sum(-1), label.sum(-1), blank + label)


def path_sums(arcs: Arcs) -> tuple[Tensor, Tensor]:
    """For each cell, the log-probability of reaching it and of finishing from it.

    In float64: both run to thousands, and their sum must be exact to far less than 1.
    """
    before, after = np.full((2, *arcs.blank.shape), -np.inf)
    for row in range(len(before)):
        cells = (row, slice(int(arcs.steps[row])), slice(int(arcs.tokens[row]) + 1))
        blank, label, slot = (
            np.ascontiguousarray(x[cells].numpy()) for x in (arcs.blank, arcs.label, arcs.slot)
        )
        jumps = np.array(arcs.blank_jumps), np.array(arcs.label_jumps)
        before[cells], after[cells] = _row_sums(blank, label, slot, *jumps)
    return torch.from_numpy(before), torch.from_numpy(after)


@numba.njit(cache=True, nogil=True)
def _log_sum(terms: NDArray[np.float64]) -> float:
    largest = terms.max()
    if largest == -np.inf:
        return -np.inf
    total = 0.0
    for term in terms:
        if term - largest > -40:  # anything less vanishes beside 1
            total += math.exp(term - largest)
    return float(largest) + math.log(total)


@numba.njit(cache=True, nogil=True)
def _row_sums(
    blank: NDArray[np.floating],
    label: NDArray[np.floating],
    slot: NDArray[np.floating],
    blank_jumps: NDArray[np.int64],
    label_jumps: NDArray[np.int64],
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    steps, positions, slots = slot.shape
    before, after = np.zeros((steps, positions)), np.zeros((steps, positions))
    terms = np.empty(2 * slots)
    for t in range(steps):
        for u in range(0 if t else 1, positions):
            terms[:] = -np.inf
            for k in range(slots):
                s = t - blank_jumps[k]
                if blank_jumps[k] != NO_ARC and s >= 0:
                    terms[2 * k] = before[s, u] + blank[s, u] + slot[s, u, k]
                s = t - label_jumps[k]
                if label_jumps[k] != NO_ARC and s >= 0 and u > 0:
                    terms[2 * k + 1] = before[s, u - 1] + label[s, u - 1] + slot[s, u - 1, k]
            before[t, u] = _log_sum(terms)
    for t in range(steps - 1, -1, -1):
        for u in range(positions - 1, -1, -1):
            terms[:] = -np.inf
            for k in range(slots):
                s = t + blank_jumps[k]
                if blank_jumps[k] != NO_ARC and (s < steps or (s == steps and u == positions - 1)):
                    terms[2 * k] = (after[s, u] if s < steps else 0.0) + blank[t, u] + slot[t, u, k]
                s = t + label_jumps[k]
                if label_jumps[k] != NO_ARC and s < steps and u < positions - 1:
                    terms[2 * k + 1] = after[s, u + 1] + label[t, u] + slot[t, u, k]
            after[t, u] = _log_sum(terms)
    return before, after
