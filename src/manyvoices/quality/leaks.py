"""The leak guard: finds dev and eval material in training data, under whatever name."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from manyvoices.core.errors import InputError
from manyvoices.core.params import Params
from manyvoices.corpora.dataset import Dataset
from manyvoices.quality.fingerprint import PRINT
from manyvoices.quality.shared_sound import SoundIndex, chunks_of
from manyvoices.quality.shared_words import SHINGLE_WORDS, WordIndex

FINGERPRINTS = "fingerprints.bin"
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
    """The strongest evidence comes first. Only the held-out side is held in memory."""
    our_ids, their_ids, copied = _copied_words(trained, held_out)

    def leak(ours: int, theirs: int, evidence: str) -> Leak:
        names = f"{trained.name}/{our_ids[ours]}", f"{held_out.name}/{their_ids[theirs]}"
        return Leak(*names, evidence)

    def equal(ours: Sequence[str], theirs: Sequence[str], evidence: str) -> Iterator[Leak]:
        where = {key: index for index, key in enumerate(theirs) if key}
        return (leak(n, where[key], evidence) for n, key in enumerate(ours) if key in where)

    yield from equal(trained.summary.content, held_out.summary.content, "the very sound of")
    sounds = SoundIndex(np.fromfile(held_out.folder / FINGERPRINTS, PRINT))
    for ours, theirs, seconds in sounds.shared(chunks_of(trained.folder / FINGERPRINTS)):
        yield leak(ours, theirs, f"{seconds:.1f} s of the sound of")
    yield from (leak(*pair, f"a run of {SHINGLE_WORDS} words from") for pair in copied)
    yield from equal(our_ids, their_ids, "the name of")


def _copied_words(
    trained: Dataset, held_out: Dataset
) -> tuple[list[str], list[str], list[tuple[int, int]]]:
    """Each side's ids, and the pairs that share a run of words, from one reading of each."""
    words, our_ids, their_ids, pairs = WordIndex(), [], [], []
    for theirs, recording in enumerate(held_out.stream()):
        their_ids.append(recording.id)
        words.add(theirs, recording)
    for ours, recording in enumerate(trained.stream()):
        our_ids.append(recording.id)
        pairs += [(ours, theirs) for theirs in words.shared(recording)]
    return our_ids, their_ids, pairs
