"""Where a recording has speech, and the windows and gaps that follow from that."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np

from manyvoices.core.spans import merged, outside, seconds_in
from manyvoices.core.types import Segment, Span
from manyvoices.media.decode import Samples
from manyvoices.media.sound import Sound
from manyvoices.media.speech import MIN_PAUSE_SECONDS, speech_spans

BLOCK_SECONDS = 120
LOUD_PEAK, MOST_GAIN = 0.3, 100
MARGIN_SECONDS = 1.0  # of quiet kept around a window's speech, and the longest pause worth seeking
SLACK_SECONDS = 0.25  # by which a model's times may miss the speech


@dataclass(frozen=True)
class Activity:
    spans: list[Span]  # in order and apart
    whole: Span

    @classmethod
    def of(cls, sound: Sound) -> Self:
        found = (
            Span(start + span.start, start + span.end)
            for start in range(0, int(sound.seconds) + 1, BLOCK_SECONDS)
            for span in speech_spans(_loud(sound.during(Span(start, start + BLOCK_SECONDS))))
        )
        return cls(merged(found, MIN_PAUSE_SECONDS / 4), Span(0, sound.seconds))

    def within(self, span: Span | Segment, widen: float = 0) -> list[Span]:
        start, end = span.start - widen, span.end + widen
        first = bisect_right(self.spans, start, key=lambda one: one.end)
        stop = bisect_left(self.spans, end, key=lambda one: one.start)
        return [Span(max(one.start, start), min(one.end, end)) for one in self.spans[first:stop]]

    def seconds(self, span: Span | Segment, widen: float = 0) -> float:
        return seconds_in(self.within(span, widen))

    def windows(self, span: Span, longest: float) -> list[Span]:
        """Spans that do not overlap and hold all the speech of `span`; `span` itself if it fits."""
        if span.end - span.start <= longest:
            return [span] if self.within(span) else []
        windows, start, margin = [], span.start, min(MARGIN_SECONDS, longest / 8)
        while speech := self.within(Span(start, span.end)) if start < span.end else []:
            start = max(start, speech[0].start - margin)
            limit = min(start + longest, span.end)
            if speech[-1].end <= limit:
                end = speech[-1].end + margin
            else:
                pauses = [Span(a.end, b.start) for a, b in pairwise(speech) if a.end <= limit]
                end = _cut(pauses, Span(start, limit), margin)
            windows.append(Span(start, min(end, limit)))
            start = windows[-1].end
        return windows

    def gaps(self, segments: Iterable[Segment], least: float) -> list[Span]:
        """The stretches between `segments` that hold `least` seconds of speech or more."""
        gaps = []
        for free in outside([self.whole], segments, 0):
            if self.seconds(free, -SLACK_SECONDS) >= least and free.end - free.start >= least:
                speech = self.within(free)
                start, end = speech[0].start - SLACK_SECONDS, speech[-1].end + SLACK_SECONDS
                gaps.append(Span(max(start, free.start), min(end, free.end)))
        return gaps


def _loud(samples: Samples) -> Samples:
    """The detector misses much of a quiet recording. The quantile lets no click set the gain."""
    peak = float(np.quantile(np.abs(samples), 0.999)) if len(samples) else 0
    return samples * np.float32(max(LOUD_PEAK / max(peak, LOUD_PEAK / MOST_GAIN), 1))


def _cut(pauses: list[Span], window: Span, margin: float) -> float:
    """In the longest pause of the window's last third, or else in its last pause."""
    if not pauses:
        return window.end
    late = window.end - (window.end - window.start) / 3
    fitting = [pause for pause in pauses if pause.end >= late] or pauses[-1:]
    best = max(reversed(fitting), key=lambda pause: min(pause.end - pause.start, MARGIN_SECONDS))
    return min((best.start + best.end) / 2, best.start + margin)
