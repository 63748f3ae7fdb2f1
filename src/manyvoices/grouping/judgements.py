"""What a judge says of a recording's words. Methods need nothing else from it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import combinations
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from manyvoices.core.files import read_versioned, write_json
from manyvoices.core.types import Recording
from manyvoices.grouping.params import JudgeKind
from manyvoices.grouping.talk import Groups

FORMAT = 1


@dataclass(frozen=True)
class Judgement:
    """Holds only what was asked."""

    kind: JudgeKind
    has_topic: dict[str, bool] = field(default_factory=dict)
    similarity: list[tuple[str, str, float]] = field(default_factory=list)
    joint: Groups = field(default_factory=dict)

    def active(self, recording: Recording) -> NDArray[np.bool_]:
        return np.array([self.has_topic[speaker.name] for speaker in recording.speakers])

    def similarities(self, recording: Recording) -> NDArray[np.float64]:
        """(speakers, speakers), with 0 for a pair that was not asked about."""
        found = {frozenset((first, second)): score for first, second, score in self.similarity}
        names = [speaker.name for speaker in recording.speakers]
        matrix = np.zeros((len(names), len(names)))
        for (row, first), (column, second) in combinations(enumerate(names), 2):
            matrix[row, column] = matrix[column, row] = found.get(frozenset((first, second)), 0)
        return matrix


Judgements = Mapping[str, Judgement]  # of one recording, by the judge's name


@dataclass(frozen=True)
class _Stored:
    format: int
    recordings: dict[str, Judgement]


def write_judged(path: Path, recordings: dict[str, Judgement]) -> None:
    write_json(path, _Stored(FORMAT, recordings))


def read_judged(files: Mapping[str, Path], recordings: list[Recording]) -> list[Judgements]:
    """Each recording's judgements, from a file for each judge."""
    stored = {judge: read_versioned(path, _Stored, FORMAT) for judge, path in files.items()}
    return [{judge: stored[judge].recordings[one.id] for judge in files} for one in recordings]
