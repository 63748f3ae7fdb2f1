"""MCoRec's baseline: people who seldom speak at the same time are in one conversation."""

import logging
from collections.abc import Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from manyvoices.core.clock import FRAME_RATE
from manyvoices.core.spans import merged, seconds_in
from manyvoices.core.types import Recording, Span, Speaker
from manyvoices.corpora.activity import active_runs, read_activity
from manyvoices.grouping.params import OverlapParams

log = logging.getLogger(__name__)

LONGEST_RUN = 250  # frames


def similarities(recording: Recording, params: OverlapParams) -> NDArray[np.float64]:
    """(speakers, speakers): one less the overlap distance."""
    tracks = recording.tracks
    has_scores = bool(tracks) and all(track.activity_path for track in tracks)
    if params.times == "asd" and not has_scores and len(recording.speakers) > 1:
        log.warning("%s lacks active-speaker scores: grouping by the recognised cues", recording.id)
    speech = [
        _detected_speech(speaker)
        if params.times == "asd" and has_scores
        else merged(recording.said_by(speaker.name), params.pause_seconds)
        for speaker in recording.speakers
    ]
    matrix = np.ones((len(speech), len(speech)))
    for a, b in combinations(range(len(speech)), 2):
        matrix[a, b] = matrix[b, a] = 1 - overlap_distance(speech[a], speech[b])
    return matrix


def overlap_distance(first: Sequence[Span], second: Sequence[Span]) -> float:
    """Intersection over union of two people's speaking time; 1 if neither speaks."""
    either = _covered([*first, *second])
    return (_covered(first) + _covered(second) - either) / either if either else 1.0


def _covered(spans: Sequence[Span]) -> float:
    return seconds_in(merged(spans))


def _detected_speech(speaker: Speaker) -> list[Span]:
    scores = {n: score for track in speaker.tracks for n, score in read_activity(track).items()}
    spans = (Span(a / FRAME_RATE, b / FRAME_RATE) for a, b in active_runs(scores, LONGEST_RUN))
    return [s for s in spans if s.end >= speaker.scored.start and s.start <= speaker.scored.end]
