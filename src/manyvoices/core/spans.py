"""Sets of time, as lists of spans."""

from collections.abc import Iterable

from manyvoices.core.types import Segment, Span


def merged(spans: Iterable[Span | Segment], gap: float = 0.0) -> list[Span]:
    """In order, with those joined that are at most `gap` apart."""
    joined: list[Span] = []
    for span in sorted(spans, key=lambda span: span.start):
        if joined and span.start - joined[-1].end <= gap:
            joined[-1] = Span(joined[-1].start, max(joined[-1].end, span.end))
        else:
            joined.append(Span(span.start, span.end))
    return joined


def outside(spans: Iterable[Span], covers: Iterable[Span | Segment], margin: float) -> list[Span]:
    """The parts of `spans` that lie further than `margin` from all of `covers`."""
    ahead = merged(Span(cover.start - margin, cover.end + margin) for cover in covers)[::-1]
    left = []
    for span in merged(spans):
        start = span.start
        while ahead and ahead[-1].start < span.end:
            if start < ahead[-1].start:
                left.append(Span(start, ahead[-1].start))
            start = max(start, ahead[-1].end)
            if start >= span.end:
                break
            ahead.pop()
        if start < span.end:
            left.append(Span(start, span.end))
    return left


def seconds_in(spans: Iterable[Span | Segment]) -> float:
    return sum(span.end - span.start for span in spans)


def in_order(segments: Iterable[Segment]) -> list[Segment]:
    """By start. Those that start together stay as they were."""
    return sorted(segments, key=lambda segment: segment.start)
