"""A recording's lanes at a size that does not grow with its length."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from matplotlib.ticker import MaxNLocator

from manyvoices.core.spans import merged
from manyvoices.core.types import Span, Transcript
from manyvoices.report.alignment import Lane, Word

WORST = 3  # recordings a track
WIDTH = 1000  # of a timeline, in the units of its paths
MOST_LANES = 12
MOST_WORDS = 400


@dataclass(frozen=True)
class Strip:
    """A lane's three SVG paths, and its words within the excerpt."""

    lane: Lane
    reference: str
    hypothesis: str
    errors: str
    words: list[Word]


@dataclass(frozen=True)
class Timeline:
    duration: float
    ticks: list[float]
    strips: list[Strip]
    hidden_lanes: int
    excerpt: Span | None  # None when all words are shown


def timeline(duration: float, lanes: Sequence[Lane]) -> Timeline:
    """The lanes with the most errors, and the run of their words with the most errors."""
    ranked = sorted(range(len(lanes)), key=lambda index: -lanes[index].errors)
    shown = [lanes[index] for index in sorted(ranked[:MOST_LANES])]
    places = sorted(
        (word.time, row, index)
        for row, lane in enumerate(shown)
        for index, word in enumerate(lane.words)
    )
    excerpt = None
    if len(places) > MOST_WORDS:
        wrong = [shown[row].words[index].kind != "correct" for _, row, index in places]
        first = int(np.convolve(wrong, np.ones(MOST_WORDS), "valid").argmax())
        places = places[first : first + MOST_WORDS]
        excerpt = Span(places[0][0], places[-1][0])
    kept = {(row, index) for _, row, index in places}
    strips = [
        Strip(
            lane,
            _bars(lane.reference, duration),
            _bars(lane.hypothesis, duration),
            _marks((word.time for word in lane.words if word.kind != "correct"), duration),
            [word for index, word in enumerate(lane.words) if (row, index) in kept],
        )
        for row, lane in enumerate(shown)
    ]
    return Timeline(duration, _ticks(duration), strips, len(lanes) - len(shown), excerpt)


def _bars(segments: Transcript, duration: float) -> str:
    scale = WIDTH / duration
    return "".join(
        f"M{scale * span.start:.1f} 0h{max(scale * (span.end - span.start), 1):.1f}"
        for span in merged(segments, gap=1 / scale)
    )


def _marks(times: Iterable[float], duration: float) -> str:
    return "".join(f"M{x} 0h2" for x in sorted({2 * int(WIDTH * t / duration / 2) for t in times}))


def _ticks(duration: float) -> list[float]:
    unit = 60 if duration >= 240 else 1
    locator = MaxNLocator(8, steps=[1, 2, 3, 5, 10], integer=True)
    ticks = (unit * float(tick) for tick in locator.tick_values(0, duration / unit))
    return [tick for tick in ticks if 0 <= tick < 0.95 * duration]
