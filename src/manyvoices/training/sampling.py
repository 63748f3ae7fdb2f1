"""Which items make up each step's batch: a function of the seed and the step, and nothing else."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice
from typing import Generic, Protocol, TypeVar

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

B_co = TypeVar("B_co", covariant=True)

POOL_BATCHES = 16  # items are sorted by cost within pools of about this many batches


class Source(Protocol[B_co]):
    """A track's training data."""

    costs: NDArray[np.float64]  # each item's length, in the unit of the batch budget

    def collate(self, items: Sequence[tuple[int, Generator]]) -> B_co: ...

    def name(self, item: int) -> str: ...


@dataclass(frozen=True)
class Draw:
    epoch: int
    items: tuple[int, ...]


def draws(costs: NDArray[np.float64], budget: float, seed: int, skip: int = 0) -> Iterator[Draw]:
    """Endless batches of similar lengths. Each item comes once an epoch, and a batch padded to its
    longest item stays within `budget` unless it is that item alone."""
    epochs = (
        Draw(epoch, items)
        for epoch in count()
        for items in _epoch(costs, budget, np.random.default_rng([seed, epoch]))
    )
    return islice(epochs, skip, None)


def _epoch(costs: NDArray[np.float64], budget: float, rng: Generator) -> list[tuple[int, ...]]:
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

    def __getitem__(self, draw: Draw) -> tuple[tuple[int, ...], B_co]:
        items = [(n, np.random.default_rng([self.seed, draw.epoch, n + 1])) for n in draw.items]
        return draw.items, self.source.collate(items)
