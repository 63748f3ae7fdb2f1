"""Long work: progress with time left, on all cores where that helps."""

import multiprocessing
import os
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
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


def in_threads(work: Callable[[T], R], items: Sequence[T], label: str) -> Iterator[R]:
    """Results in order, with few in flight. For work that releases the GIL, such as codecs."""

    def results() -> Iterator[R]:
        waiting = iter(items)
        with ThreadPoolExecutor(cores()) as pool:
            running = [pool.submit(work, item) for item in islice(waiting, 2 * cores())]
            while running:
                yield running.pop(0).result()
                running += [pool.submit(work, item) for item in islice(waiting, 1)]

    yield from progress(results(), label, len(items))
