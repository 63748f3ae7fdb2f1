"""Diarisation error with no collar and overlap scored, and the pairing of speakers that it implies.

The tests hold it equal to pyannote.metrics, whose import alone takes longer than scoring a split.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

from manyvoices.core.types import Transcript, said_by


@dataclass(frozen=True)
class Diarisation:
    speech: float  # seconds in the reference, counted once for each speaker
    error: float  # seconds missed, invented or given to the wrong speaker
    pairs: list[tuple[str, str]]  # reference speaker, hypothesis speaker


def diarisation(reference: Transcript, hypothesis: Transcript) -> Diarisation:
    edges = np.unique([time for s in (*reference, *hypothesis) for time in (s.start, s.end)])
    seconds = np.diff(edges)
    (true, truly), (found, thought) = _talking(reference, edges), _talking(hypothesis, edges)
    shared = (seconds * truly) @ thought.T.astype(np.float64)
    pairs = best_pairs(shared)
    either = np.maximum(truly.sum(axis=0), thought.sum(axis=0)) @ seconds
    return Diarisation(
        speech=float(truly.sum(axis=0) @ seconds),
        error=max(float(either - sum(shared[pair] for pair in pairs)), 0.0),
        pairs=[(true[row], found[column]) for row, column in pairs],
    )


def best_pairs(gains: NDArray[np.float64]) -> list[tuple[int, int]]:
    """Rows and columns, one to one, for the greatest gain. Pairs without gain are left out."""
    rows, columns = linear_sum_assignment(gains, maximize=True)
    return [pair for pair in zip(rows.tolist(), columns.tolist(), strict=True) if gains[pair] > 0]


def _talking(
    transcript: Transcript, edges: NDArray[np.float64]
) -> tuple[list[str], NDArray[np.bool_]]:
    """The speakers, and for each whether they talk between one edge and the next."""
    speakers = sorted({segment.speaker for segment in transcript})
    talking = np.zeros((len(speakers), len(edges) - 1), bool)
    for row, speaker in enumerate(speakers):
        spans = [(segment.start, segment.end) for segment in said_by(transcript, speaker)]
        for first, stop in np.searchsorted(edges, spans).tolist():
            talking[row, first:stop] = True
    return speakers, talking
