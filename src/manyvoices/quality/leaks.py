"""The leak guard: finds dev and eval material in training data, under whatever name."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from manyvoices.core.errors import InputError
from manyvoices.core.params import Params
from manyvoices.core.tokens import UNSPACED, character_tokens
from manyvoices.core.types import Recording
from manyvoices.corpora.dataset import Dataset
from manyvoices.quality.fingerprint import PRINT, TICK_SECONDS, Prints

FINGERPRINTS = "fingerprints.bin"
SHINGLE_WORDS = 20  # people do repeat shorter runs of words by chance
CHARACTERS_A_WORD = 3  # roughly, in scripts without spaces
UNSPACED_CHARACTER = re.compile(f"[{UNSPACED}]")
MIN_HITS, MIN_SECONDS = 6, 0.7  # equal codes at one time offset, and the stretch that they span
COMMON_CODE = 16  # a code that held-out data has more often than this is a hum or a tone
CHUNK = 1 << 22
SHOWN = 20


class LeakParams(Params):
    allow: tuple[str, ...] = ()  # training recordings, as dataset/id, known to be false alarms


@dataclass(frozen=True)
class Leak:
    trained: str  # dataset/id
    held_out: str
    evidence: str


def guard(datasets: Sequence[Dataset], params: LeakParams) -> None:
    leaks = {
        (leak.trained, leak.held_out): leak
        for trained in datasets
        for held_out in datasets
        if trained.summary.role == "train" != held_out.summary.role
        for leak in reversed(list(find_leaks(trained, held_out)))
        if leak.trained not in params.allow
    }
    if leaks:
        lines = [f"  {a} has {leaks[a, b].evidence} {b}" for a, b in sorted(leaks)[:SHOWN]]
        raise InputError(
            f"Held-out material is in the training data ({len(leaks)} found):\n"
            + "\n".join(lines)
            + "\nList it under its dataset's `exclude`, or a false alarm under leaks.allow."
        )


def find_leaks(trained: Dataset, held_out: Dataset) -> Iterator[Leak]:
    """The strongest evidence comes first."""

    def leak(ours: int, theirs: int, evidence: str) -> Leak:
        pair = ((trained, ours), (held_out, theirs))
        names = (f"{dataset.name}/{dataset.recordings[index].id}" for dataset, index in pair)
        return Leak(next(names), next(names), evidence)

    def equal(ours: Sequence[str], theirs: Sequence[str], evidence: str) -> Iterator[Leak]:
        where = {key: index for index, key in enumerate(theirs) if key}
        return (leak(n, where[key], evidence) for n, key in enumerate(ours) if key in where)

    yield from equal(trained.summary.content, held_out.summary.content, "the very sound of")
    for ours, theirs, seconds in shared_sound(_prints(trained), _prints(held_out)):
        yield leak(ours, theirs, f"{seconds:.1f} s of the sound of")
    said = {run: n for n, recording in enumerate(held_out.recordings) for run in _runs(recording)}
    for index, recording in enumerate(trained.recordings if said else ()):
        for theirs in sorted({said[run] for run in _runs(recording) if run in said}):
            yield leak(index, theirs, f"a run of {SHINGLE_WORDS} words from")
    ids = ([recording.id for recording in dataset.recordings] for dataset in (trained, held_out))
    yield from equal(next(ids), next(ids), "the name of")


def shared_sound(ours: Prints, theirs: Prints) -> Iterator[tuple[int, int, float]]:
    """Pairs of recordings that have a stretch of sound in common, and its length in seconds."""
    theirs = theirs[np.argsort(theirs["code"], kind="stable")]
    codes = np.ascontiguousarray(theirs["code"])
    found: dict[tuple[int, int], float] = {}
    for start in range(0, len(ours), CHUNK):
        chunk = ours[start : start + CHUNK]
        chunk = chunk[np.argsort(chunk["code"])]  # sorted keys make the search several times faster
        low, high = (np.searchsorted(codes, chunk["code"], side) for side in ("left", "right"))
        counts = np.where(high - low <= COMMON_CODE, high - low, 0)
        within = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
        here, there = np.repeat(chunk, counts), theirs[np.repeat(low, counts) + within]
        offset = here["tick"].astype(np.int64) - there["tick"]
        for phase in (0, 1):  # a cut between two ticks spreads the hits over two offsets
            keys = np.stack([here["recording"], there["recording"], (offset + phase) // 2], axis=1)
            groups, member, hits = np.unique(keys, return_inverse=True, return_counts=True, axis=0)
            first, last = np.full(len(groups), np.inf), np.zeros(len(groups))
            np.minimum.at(first, member, here["tick"])
            np.maximum.at(last, member, here["tick"])
            seconds = (last - first) * TICK_SECONDS
            for group in np.flatnonzero((hits >= MIN_HITS) & (seconds >= MIN_SECONDS)):
                pair = int(groups[group, 0]), int(groups[group, 1])
                found[pair] = max(found.get(pair, 0), float(seconds[group]))
    return ((*pair, length) for pair, length in sorted(found.items()))


def _prints(dataset: Dataset) -> Prints:
    path = dataset.folder / FINGERPRINTS
    return np.memmap(path, PRINT, "r") if path.stat().st_size else np.zeros(0, PRINT)


def _runs(recording: Recording) -> Iterator[str]:
    for speaker in recording.speakers:
        text = " ".join(segment.text for segment in recording.said_by(speaker.name))
        tokens = character_tokens(" ".join(re.findall(r"\w+", text.lower())))
        unspaced = 2 * len(UNSPACED_CHARACTER.findall(text)) > len(tokens)
        length = SHINGLE_WORDS * (CHARACTERS_A_WORD if unspaced else 1)
        for start in range(len(tokens) - length + 1):
            run = tokens[start : start + length]
            if len(set(run)) > SHINGLE_WORDS // 2:  # not laughter or a string of "yeah"
                yield " ".join(run)
