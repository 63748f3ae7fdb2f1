"""Active-speaker scores, and the speech that MCoRec's baseline finds in them."""

import math
from collections.abc import Mapping
from pathlib import Path

from pydantic import FiniteFloat

from manyvoices.core.types import Track
from manyvoices.formats.json_files import read_foreign_json

ONSET, OFFSET = 1.0, 0.8
LONGEST_GAP = 25  # frames; the baseline declares half of this but runs with it
SHORTEST_RUN = 25


def read_activity(track: Track) -> dict[int, float]:
    """Scores by the recording's frame number; none if the track has no such file."""
    if not track.activity_path:
        return {}
    return read_foreign_json(Path(track.activity_path), dict[int, FiniteFloat])


def active_runs(scores: Mapping[int, float], longest: int) -> list[tuple[int, int]]:
    """The first and last frame of each run of speech, cut to at most `longest` active frames."""
    regions: list[list[int]] = []
    speaking = False
    for frame in sorted(scores):
        if speaking and scores[frame] < OFFSET:
            speaking = False
        elif speaking:
            regions[-1].append(frame)
        elif scores[frame] > ONSET:
            speaking = True
            if not regions or frame - regions[-1][-1] - 1 > LONGEST_GAP:
                regions.append([])
            regions[-1].append(frame)

    runs = []
    for region in regions:
        size = math.ceil(len(region) / math.ceil(len(region) / longest))
        pieces = (region[start : start + size] for start in range(0, len(region), size))
        runs += [(piece[0], piece[-1]) for piece in pieces if len(piece) >= SHORTEST_RUN]
    return runs
