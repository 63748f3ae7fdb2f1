"""Finding where a decoder starts to say the same thing over and over.

People repeat themselves too ("no, no, no, no"), so a run counts only when it is long both in
repeats and in items. Each function gives how many items to keep: all before the run, and one copy.
"""

from collections.abc import Hashable, Sequence

from manyvoices.core.types import Segment

LEAST_REPEATS = 4
LEAST_ITEMS = 24
LONGEST_PERIOD = 64
# "Yeah." can come back many times in a row from a listener; a sentence does not.
LEAST_SEGMENT_REPEATS = 4
LEAST_SEGMENT_CHARACTERS = 60
LONGEST_SEGMENT_PERIOD = 4


def loop_at_end(items: Sequence[Hashable]) -> int | None:
    """For tokens that end in a loop. It takes microseconds, so call it after every token."""
    for period in range(1, min(LONGEST_PERIOD, len(items) // LEAST_REPEATS) + 1):
        run = _run_at_end(items, period)
        if run >= max(LEAST_REPEATS * period, LEAST_ITEMS):
            return len(items) - run + period
    return None


def segment_loop_at_end(segments: Sequence[Segment]) -> int | None:
    """For segments that end in a cycle of the same texts, which advancing times hide in tokens."""
    texts = [segment.text.casefold().strip() for segment in segments]
    for period in range(1, min(LONGEST_SEGMENT_PERIOD, len(texts) // LEAST_SEGMENT_REPEATS) + 1):
        run = _run_at_end(texts, period)
        characters = sum(map(len, texts[-run:]))
        if run >= LEAST_SEGMENT_REPEATS * period and characters >= LEAST_SEGMENT_CHARACTERS:
            return len(texts) - run + period
    return None


def _run_at_end(items: Sequence[Hashable], period: int) -> int:
    """The length of the longest ending that repeats with `period`."""
    first = len(items) - period
    while first and items[first - 1] == items[first - 1 + period]:
        first -= 1
    return len(items) - first
