"""A model's work on each recording: kept as it finishes, and shared between the ranks."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from manyvoices.core.kept import Failure, Item, Kept, attempt, require_none, settle, waiting
from manyvoices.core.progress import progress
from manyvoices.training.ranks import Ranks, gathered

T = TypeVar("T", bound=Item)
R = TypeVar("R")


def each(kept: Kept[R], items: Sequence[T], work: Callable[[T], R], label: str) -> dict[str, R]:
    """Every item's result by its id, in order and on every rank. Bad items are named in one error,
    once all others are done. Where `is_writer`, then write the output and release `kept`."""
    groups = [[item] for item in items]
    return each_group(kept, groups, lambda group: [attempt(work, *group)], label)


def each_group(
    kept: Kept[R],
    groups: Sequence[Sequence[T]],
    work: Callable[[Sequence[T]], Iterable[R | Failure]],
    label: str,
) -> dict[str, R]:
    """The same for items that share batches. Rounding depends on what else is in a batch, so a
    group is never split between ranks, and is kept all at once."""
    ranks, items = Ranks.current(), [item for group in groups for item in group]
    # Rank 0 alone says what is left, since a rank that starts late would find more done.
    left = gathered(set() if ranks.own else {one.id for one in waiting(kept, items, label)})[0]
    undone = [some for group in groups if (some := [one for one in group if one.id in left])]
    own = shares(undone, ranks.count)[ranks.own]

    failures = []
    for group in progress(own, label):
        failures += settle(kept, dict(zip((one.id for one in group), work(group), strict=True)))
    require_none([one for some in gathered(failures) for one in some], len(items), label)

    names = [one.id for group in own for one in group]
    names += [] if ranks.own else [one.id for one in items if one.id not in left]
    found = {n: one for some in gathered({n: kept[n] for n in names}) for n, one in some.items()}
    return {one.id: found[one.id] for one in items}


def shares(groups: Sequence[Sequence[T]], count: int) -> list[list[Sequence[T]]]:
    """The longest group goes to the rank that has least so far. Each share keeps their order."""
    seconds = [sum(item.duration for item in group) for group in groups]
    loads, owners = [0.0] * count, {}
    for index in sorted(range(len(groups)), key=lambda index: -seconds[index]):
        owners[index] = loads.index(min(loads))
        loads[owners[index]] += seconds[index]
    return [[one for n, one in enumerate(groups) if owners[n] == rank] for rank in range(count)]
