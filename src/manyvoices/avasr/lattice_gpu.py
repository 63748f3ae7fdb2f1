"""The lattice's path sums in Triton, which comes with CUDA builds of torch."""

import math

import torch
import triton
import triton.language as tl
from torch import Tensor

from manyvoices.avasr.lattice import Arcs


def path_sums_gpu(arcs: Arcs) -> tuple[Tensor, Tensor]:
    """As `lattice.path_sums`. Each row and direction is one program, which sweeps the diagonals."""
    batch, steps, positions, slots = arcs.slot.shape
    device = arcs.slot.device
    sums = torch.full((2, batch, steps, positions), -math.inf, dtype=torch.float64, device=device)
    jumps = torch.tensor([*arcs.blank_jumps, *arcs.label_jumps], device=device)
    block = triton.next_power_of_2(positions)
    _sweep[(batch, 2)](
        *(x.contiguous() for x in (arcs.blank, arcs.label, arcs.slot, arcs.steps, arcs.tokens)),
        jumps,
        sums,
        steps,
        positions,
        slots=slots,
        arc_block=triton.next_power_of_2(2 * slots),
        block=block,
        num_warps=min(max(block // 16, 1), 16),
        num_stages=1,  # a diagonal reads what the one before it wrote
    )
    return sums[0], sums[1]


@triton.jit  # type: ignore[untyped-decorator]
def _sweep(
    blank: tl.tensor,
    label: tl.tensor,
    slot: tl.tensor,
    row_steps: tl.tensor,
    row_tokens: tl.tensor,
    jumps: tl.tensor,
    sums: tl.tensor,
    max_steps: tl.tensor,
    positions: tl.tensor,
    slots: tl.constexpr,
    arc_block: tl.constexpr,
    block: tl.constexpr,
) -> None:
    row, backward = tl.program_id(0).to(tl.int64), tl.program_id(1)
    origin = row * max_steps * positions
    sums += (backward * tl.num_programs(0)).to(tl.int64) * max_steps * positions
    steps, tokens = tl.load(row_steps + row), tl.load(row_tokens + row)
    sign = 2 * backward - 1

    arc = tl.arange(0, arc_block)[None, :]  # the blank's slots, then the label's
    jump = tl.load(jumps + arc, arc < 2 * slots, -1)
    emits = (arc >= slots).to(tl.int32)
    u = tl.arange(0, block)[:, None]
    other_u = u + sign * emits

    done = 0 * steps
    while done < steps + tokens:
        t = tl.where(backward == 1, steps + tokens - 1 - done, done) - u
        here = (t >= 0) & (t < steps) & (u <= tokens)
        cell = origin + t * positions + u
        other_t = t + sign * jump
        other = origin + other_t * positions + other_u
        exists = here & (jump >= 0) & (other_u >= 0) & (other_u <= tokens) & (other_t >= 0)
        inner = exists & (other_t < steps)
        used = inner | (exists & (other_t == steps) & (emits == 0) & (u == tokens))
        source = tl.where(backward == 1, cell, other)

        terms = tl.load(sums + other, inner, 0.0, volatile=True)
        terms += tl.load(blank + source, used & (emits == 0), 0.0)
        terms += tl.load(label + source, used & (emits == 1), 0.0)
        terms += tl.load(slot + source * slots + arc % slots, used, float("-inf"))
        largest = tl.max(terms, 1, keep_dims=True)
        shift = tl.where(largest == float("-inf"), 0.0, largest)
        spread = tl.sum(tl.exp((terms - shift).to(tl.float32)), 1, keep_dims=True)
        total = largest + tl.log(tl.maximum(spread, 1.0))
        tl.store(sums + cell, tl.where((backward == 0) & (done == 0), 0.0, total), here)
        tl.debug_barrier()
        done += 1
