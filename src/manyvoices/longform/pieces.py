"""Splitting a labelled recording at its pauses into pieces that a backbone can take."""

from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, replace

from manyvoices.core.clock import SAMPLE_RATE, to_samples
from manyvoices.core.types import Transcript


@dataclass(frozen=True)
class Piece:
    """The samples `first` up to but excluding `stop`. Times are on the recording's clock."""

    first: int
    stop: int
    transcript: Transcript

    @property
    def seconds(self) -> float:
        return (self.stop - self.first) / SAMPLE_RATE


Fits = Callable[[Piece], bool]


def split_at_pauses(
    transcript: Transcript, samples: int, fits: Fits
) -> tuple[list[Piece], list[Piece]]:
    """The pieces that fit, and the stretches of speech without a pause that are too long to.

    A cut falls in the middle of a pause. It moves, and sound without labels is left out, only as
    far as it takes for a piece to fit.
    """
    stretches = _stretches(transcript, samples) or [Piece(0, 0, ())]
    pieces: list[Piece] = []
    too_long: list[Piece] = []
    first = 0
    while stretches:
        if fits(stretches[0]):
            piece, stretches = _next_piece(first, stretches, samples, fits)
            pieces.append(piece)
        else:
            piece, *stretches = stretches
            too_long.append(piece)
        first = piece.stop
    return [piece for piece in pieces if piece.seconds], too_long


def _stretches(transcript: Transcript, samples: int) -> list[Piece]:
    """Segments that overlap, joined. Labels that outlast the sound end with it."""
    duration = samples / SAMPLE_RATE
    stretches: list[Piece] = []
    for segment in sorted(transcript, key=lambda segment: (segment.start, segment.end)):
        held = replace(segment, start=min(segment.start, duration), end=min(segment.end, duration))
        first = min(to_samples(held.start), samples - 1)
        stop = max(to_samples(held.end), first + 1)
        if stretches and first < stretches[-1].stop:
            last = stretches.pop()
            stretches.append(Piece(last.first, max(last.stop, stop), (*last.transcript, held)))
        else:
            stretches.append(Piece(first, stop, (held,)))
    return stretches


def _next_piece(
    earliest: int, stretches: list[Piece], samples: int, fits: Fits
) -> tuple[Piece, list[Piece]]:
    """The longest piece that opens with the first stretch, and the stretches after it."""
    opening = stretches[0]
    first = opening.first - _most(
        opening.first - earliest, lambda lead: fits(replace(opening, first=opening.first - lead))
    )

    def with_more(count: int) -> Piece:
        said = (segment for stretch in stretches[: count + 1] for segment in stretch.transcript)
        return Piece(first, stretches[count].stop, tuple(said))

    more = _most(len(stretches) - 1, lambda count: fits(with_more(count)))
    piece, rest = with_more(more), stretches[more + 1 :]
    latest = (piece.stop + rest[0].first) // 2 if rest else samples
    tail = _most(latest - piece.stop, lambda tail: fits(replace(piece, stop=piece.stop + tail)))
    return replace(piece, stop=piece.stop + tail), rest


def _most(limit: int, holds: Callable[[int], bool]) -> int:
    """The largest number up to `limit` for which `holds` is true, as it is for 0."""
    if holds(limit):
        return limit
    return bisect_left(range(1, limit), True, key=lambda number: not holds(number))
