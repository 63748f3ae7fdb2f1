"""Stretches of sound that two sets of recordings have in common, found by their fingerprints."""

from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from manyvoices.quality.fingerprint import PRINT, TICK_SECONDS, Prints

MIN_HITS, MIN_SECONDS = 6, 0.7  # equal codes at one time offset, and the stretch that they span
COMMON_CODE = 16  # a code that the index has more often than this is a hum or a tone
CHUNK = 1 << 20  # prints; 4.7 hours
OFFSETS = 1 << 24  # ticks, of either sign; far more than the longest recording has

Integers = NDArray[np.int64]


def chunks_of(path: Path) -> Iterator[Prints]:
    """A file of prints in runs of whole recordings, so that no stretch is cut in two."""
    held = np.zeros(0, PRINT)
    with path.open("rb") as file:
        while len(new := np.fromfile(file, PRINT, CHUNK)):
            held = np.concatenate([held, new])
            last = np.searchsorted(held["recording"], held["recording"][-1])
            yield held[:last]
            held = held[last:]
    yield held


class SoundIndex:
    """A hit is one integer, of the two recordings and the offset between them, so that a plain
    sort brings together the hits that agree. In hours of speech, most agree with none."""

    def __init__(self, prints: Prints) -> None:
        self.recordings = int(prints["recording"].max(initial=0)) + 1
        codes, order = _by_code(prints)
        starts = np.flatnonzero(np.append(len(codes) > 0, codes[1:] != codes[:-1]))
        counts = np.diff(starts, append=len(codes))
        rare = counts <= COMMON_CODE
        self.starts, self.counts = starts[rare], counts[rare].astype(np.int8)
        self.codes = codes[self.starts]
        self.places = prints["recording"][order] * np.int64(OFFSETS) - prints["tick"][order]

    def shared(self, chunks: Iterable[Prints]) -> list[tuple[int, int, float]]:
        """A recording of `chunks`, one of the index, and the seconds of their longest stretch."""
        found: dict[tuple[int, int], float] = {}
        for chunk in chunks if len(self.codes) else ():
            for pair, seconds in _stretches(*self._hits(chunk)):
                both = divmod(pair, self.recordings)
                found[both] = max(found.get(both, 0), seconds)
        return [(*both, seconds) for both, seconds in sorted(found.items())]

    def _hits(self, chunk: Prints) -> tuple[Integers, Integers]:
        """Each hit, and its tick in `chunk`."""
        codes, order = _by_code(chunk)  # sorted keys make the search several times faster
        slots = np.searchsorted(self.codes[:-1], codes)
        known = np.flatnonzero(self.codes[slots] == codes)
        slots, order = slots[known], order[known]
        counts = self.counts[slots]
        there = np.repeat(self.starts[slots] - np.cumsum(counts) + counts, counts)
        there += np.arange(len(there))
        ticks = chunk["tick"][order].astype(np.int64)
        here = chunk["recording"][order] * np.int64(self.recordings * OFFSETS) + ticks
        hits = np.repeat(here + OFFSETS // 2, counts) + self.places[there]
        return hits, np.repeat(ticks, counts)


def _by_code(prints: Prints) -> tuple[NDArray[np.uint32], NDArray[np.uint32]]:
    """The codes in order, and where each was. Sorting values is ten times faster than argsort."""
    both = prints["code"].astype(np.uint64) << 32
    both |= np.arange(len(prints), dtype=np.uint32)
    both.sort()
    return (both >> 32).astype(np.uint32), both.astype(np.uint32)


def _stretches(hits: Integers, ticks: Integers) -> Iterator[tuple[int, float]]:
    ordered = np.sort(hits)
    for phase in (0, 1):  # a cut between two ticks spreads the hits over two offsets
        groups = (ordered + phase) >> 1
        later = groups[MIN_HITS - 1 :]
        crowded = np.unique(later[later == groups[: len(later)]])
        if not len(crowded):
            continue
        groups = (hits + phase) >> 1
        slots = np.searchsorted(crowded[:-1], groups)
        within = crowded[slots] == groups
        first, last = np.full(len(crowded), OFFSETS), np.zeros(len(crowded), np.int64)
        np.minimum.at(first, slots[within], ticks[within])
        np.maximum.at(last, slots[within], ticks[within])
        seconds = (last - first) * TICK_SECONDS
        long = seconds >= MIN_SECONDS
        pairs = crowded[long] // (OFFSETS // 2)
        yield from zip(pairs.tolist(), seconds[long].tolist(), strict=True)
