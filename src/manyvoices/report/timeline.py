"""A recording's lanes at a size that does not grow with its length."""

import math
import unicodedata
from collections import Counter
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
    lane: Lane
    words: list[Word]  # those of its words that are shown

    @property
    def direction(self) -> str:
        """By most of the letters. A browser goes by the first, which may be a borrowed word's."""
        letters = "".join(word.said or word.heard or "" for word in self.words)
        kinds = Counter(map(unicodedata.bidirectional, letters))
        return "rtl" if kinds["R"] + kinds["AL"] > kinds["L"] else "ltr"


@dataclass(frozen=True)
class View:
    span: Span
    ticks: list[float]
    paths: list[tuple[str, str, str]]  # for each strip, in SVG: reference, hypothesis and errors

    def share(self, time: float) -> float:
        return (time - self.span.start) / (self.span.end - self.span.start)


@dataclass(frozen=True)
class Timeline:
    strips: list[Strip]
    hidden_lanes: int
    whole: View
    excerpt: View | None  # None when all words are shown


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
        excerpt = Span(math.floor(places[0][0]), math.floor(places[-1][0]) + 1)
    kept = {(row, index) for _, row, index in places}
    strips = [
        Strip(lane, [word for index, word in enumerate(lane.words) if (row, index) in kept])
        for row, lane in enumerate(shown)
    ]
    zoomed = _view(excerpt, shown) if excerpt else None
    return Timeline(strips, len(lanes) - len(shown), _view(Span(0, duration), shown), zoomed)


def _view(span: Span, lanes: Sequence[Lane]) -> View:
    seconds = span.end - span.start
    scale = WIDTH / seconds

    def bars(segments: Transcript) -> str:
        return "".join(
            f"M{scale * (one.start - span.start):.1f} 0h{max(scale * (one.end - one.start), 1):.1f}"
            for one in merged(segments, gap=1 / scale)
            if span.start < one.end and one.start < span.end
        )

    def marks(words: Iterable[Word]) -> str:
        places = (scale * (word.time - span.start) for word in words if word.kind != "correct")
        return "".join(
            f"M{x} 0h2" for x in sorted({2 * int(x / 2) for x in places if 0 <= x < WIDTH})
        )

    unit = 60 if seconds >= 240 else 1
    locator = MaxNLocator(8, steps=[1, 2, 3, 5, 10], integer=True)
    ticks = (unit * float(tick) for tick in locator.tick_values(span.start / unit, span.end / unit))
    return View(
        span,
        [tick for tick in ticks if span.start <= tick < span.end - 0.03 * seconds],
        [(bars(lane.reference), bars(lane.hypothesis), marks(lane.words)) for lane in lanes],
    )
