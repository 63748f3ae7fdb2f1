"""Which items make up each step's batch: a function of the seed and the step, and nothing else."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from itertools import count, islice
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from manyvoices.training.params import ScheduleParams
from manyvoices.training.ranks import Ranks

B_co = TypeVar("B_co", covariant=True)

POOL_BATCHES = 16  # items are sorted by cost within pools of about this many batches


class Source(Protocol[B_co]):
    """A track's training data."""

    costs: NDArray[np.float64]  # each item's seconds, or its examples under a `batch_size`

    def collate(self, items: Sequence[tuple[int, Generator]]) -> B_co: ...

    def name(self, item: int) -> str: ...


@dataclass(frozen=True)
class Draw:
    epoch: int
    items: tuple[int, ...]
    slot: int = 0  # its place among its step's batches, on all ranks together
    weight: float = 1  # of its loss, so that a step's examples count equally


def steps_of(schedule: ScheduleParams, costs: NDArray[np.float64], seed: int) -> int:
    """The last step of the last epoch is filled up from the epoch after it."""
    if schedule.steps is not None:
        return schedule.steps
    epochs = (_epoch(costs, schedule.budget, seed, epoch) for epoch in range(schedule.epochs or 0))
    return math.ceil(sum(map(len, epochs)) / schedule.batches_a_step)


def dealt(
    schedule: ScheduleParams, costs: NDArray[np.float64], seed: int, done: int, ranks: Ranks
) -> Iterator[Draw]:
    """One rank's batches after `done` steps. A step has the same ones on any number of ranks."""
    slots = schedule.batches_a_step
    stream = draws(costs, schedule.budget, seed, done * slots)
    while True:
        step = list(islice(stream, slots))
        sizes = [costs[list(draw.items)].sum() if schedule.batch_size else 1 for draw in step]
        for slot in range(ranks.own, slots, ranks.count):
            yield replace(step[slot], slot=slot, weight=float(sizes[slot] / np.mean(sizes)))


def draws(costs: NDArray[np.float64], budget: float, seed: int, skip: int = 0) -> Iterator[Draw]:
    """Endless batches of similar lengths. Each item comes once an epoch, and a batch padded to its
    longest item stays within `budget` unless it is that item alone."""
    epochs = (
        Draw(epoch, items) for epoch in count() for items in _epoch(costs, budget, seed, epoch)
    )
    return islice(epochs, skip, None)


def _epoch(
    costs: NDArray[np.float64], budget: float, seed: int, epoch: int
) -> list[tuple[int, ...]]:
    rng = np.random.default_rng([seed, epoch])
    pools = max(round(costs.sum() / (budget * POOL_BATCHES)), 1)
    batches = []
    for pool in np.array_split(rng.permutation(len(costs)), min(pools, len(costs))):
        waiting = pool[np.argsort(-costs[pool], kind="stable")]
        while len(waiting):
            size = max(int(budget // costs[waiting[0]]), 1)
            batches.append(tuple(waiting[:size].tolist()))
            waiting = waiting[size:]
    return [batches[index] for index in rng.permutation(len(batches))]


@dataclass(frozen=True)
class Loader(Generic[B_co]):
    """What torch's DataLoader indexes, with a `Draw` as the key."""

    source: Source[B_co]
    seed: int

    def __getitem__(self, draw: Draw) -> tuple[dict[str, Any], B_co]:
        items = [(n, np.random.default_rng([self.seed, draw.epoch, n + 1])) for n in draw.items]
        # Lightning refuses to move a frozen dataclass to a device.
        return asdict(draw), self.source.collate(items)
