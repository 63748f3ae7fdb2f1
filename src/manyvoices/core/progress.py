"""Long work: progress with time left, on all cores where that helps."""

import multiprocessing
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from itertools import islice
from typing import TypeVar, cast

from tqdm import tqdm

from manyvoices.core.orphans import die_with_parent

T = TypeVar("T")
R = TypeVar("R")


def cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def progress(
    items: Iterable[T] | None, label: str, total: int | None = None, done: int = 0
) -> "tqdm[T]":
    interval = 0.2 if sys.stderr.isatty() else 10.0  # a log file needs few lines
    bar = tqdm(items, label, total, initial=done, mininterval=interval, delay=1, smoothing=0.05)
    return cast("tqdm[T]", bar)


def process_pool(workers: int) -> ProcessPoolExecutor:
    """Spawned, since a fork of a process that has threads can hang."""
    return ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), die_with_parent)


def in_turn(work: Callable[[T], R], items: Sequence[T], label: str) -> Iterator[R]:
    return map(work, progress(items, label))


def in_threads(work: Callable[[T], R], items: Sequence[T], label: str) -> Iterator[R]:
    """Results in order, with few in flight. For work that releases the GIL, such as codecs."""
    return _in_pool(ThreadPoolExecutor, work, items, label)


def in_processes(work: Callable[[T], R], items: Sequence[T], label: str) -> Iterator[R]:
    """The same for work that holds the GIL, and whose results are cheap to copy."""
    return _in_pool(process_pool, work, items, label)


def _in_pool(
    kind: Callable[[int], Executor], work: Callable[[T], R], items: Sequence[T], label: str
) -> Iterator[R]:
    def results() -> Iterator[R]:
        waiting = iter(items)
        with kind(cores()) as pool:
            running = [pool.submit(work, item) for item in islice(waiting, 2 * cores())]
            while running:
                yield running.pop(0).result()
                running += [pool.submit(work, item) for item in islice(waiting, 1)]

    yield from progress(results(), label, len(items))
