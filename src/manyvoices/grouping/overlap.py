"""MCoRec's baseline: people who seldom speak at the same time are in one conversation."""

import logging
from collections.abc import Sequence
from itertools import combinations
from typing import Literal

import numpy as np
from pydantic import Field
from scipy.cluster.hierarchy import fcluster, linkage

from manyvoices.core.clock import FRAME_RATE
from manyvoices.core.params import Params
from manyvoices.core.types import Recording, Span, Speaker, Transcript, said_by
from manyvoices.corpora.activity import active_runs, read_activity

log = logging.getLogger(__name__)

LONGEST_RUN = 250  # frames


class OverlapParams(Params):
    times: Literal["asd", "cues"] = "asd"  # active-speaker scores, or the recognised cues
    min_similarity: float = Field(0.7, ge=0, le=1)


def group(recording: Recording, cues: Transcript, params: OverlapParams) -> dict[str, int]:
    tracks = recording.tracks
    has_scores = bool(tracks) and all(track.activity_path for track in tracks)
    if params.times == "asd" and not has_scores and len(recording.speakers) > 1:
        log.warning("%s lacks active-speaker scores: grouping by the recognised cues", recording.id)
    speech = {
        speaker.name: _detected_speech(speaker)
        if params.times == "asd" and has_scores
        else [Span(cue.start, cue.end) for cue in said_by(cues, speaker.name)]
        for speaker in recording.speakers
    }
    distances = [overlap_distance(a, b) for a, b in combinations(speech.values(), 2)]
    return dict(zip(speech, complete_linkage(distances, 1 - params.min_similarity), strict=True))


def overlap_distance(first: Sequence[Span], second: Sequence[Span]) -> float:
    """Intersection over union of two people's speaking time; 1 if neither speaks."""
    either = _covered([*first, *second])
    return (_covered(first) + _covered(second) - either) / either if either else 1.0


def complete_linkage(distances: Sequence[float], limit: float) -> list[int]:
    """Groups, numbered by first member, in which every pair is strictly nearer than `limit`."""
    if not distances:
        return [0]
    tree = linkage(np.maximum(distances, 0), "complete")
    labels = fcluster(tree, limit - 1e-9, "distance").tolist()
    numbers = {label: number for number, label in enumerate(dict.fromkeys(labels))}
    return [numbers[label] for label in labels]


def _covered(spans: Sequence[Span]) -> float:
    total, reached = 0.0, -np.inf
    for span in sorted(spans, key=lambda span: span.start):
        total += max(span.end - max(span.start, reached), 0)
        reached = max(reached, span.end)
    return total


def _detected_speech(speaker: Speaker) -> list[Span]:
    scores = {n: score for track in speaker.tracks for n, score in read_activity(track).items()}
    spans = (Span(a / FRAME_RATE, b / FRAME_RATE) for a, b in active_runs(scores, LONGEST_RUN))
    return [s for s in spans if s.end >= speaker.scored.start and s.start <= speaker.scored.end]
