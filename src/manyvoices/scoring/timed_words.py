"""MeetEval's time-constrained edit distance, on words that are timed with arrays.

MeetEval's own front end makes a dictionary for each word, which takes most of its time.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain

import numpy as np
from meeteval.wer.matching.cy_levenshtein import time_constrained_levenshtein_distance

from manyvoices.core.spans import in_order
from manyvoices.core.types import Segment

COLLAR_SECONDS = 5
DECIMALS = 9  # MeetEval computes in decimal, so that times which touch do not overlap by rounding


@dataclass(frozen=True)
class TimedWords:
    words: list[str]
    times: list[tuple[float, float]]  # each word's start and end
    ascending: bool  # only then is the search linear; segments that overlap can break it


def timed_words(
    segments: Sequence[Segment], as_hypothesis: bool, widened: bool = False
) -> TimedWords:
    """A word has a share of its segment by its length. A hypothesis has a collar on its middle.

    With `widened`, words start early enough for their times to ascend, which is not official.
    """
    segments = [segment for segment in in_order(segments) if segment.text]
    if not segments:
        return TimedWords([], [], True)
    split = [segment.text.split() for segment in segments]
    words = list(chain.from_iterable(split))
    lengths = np.fromiter(map(len, words), int, len(words))
    owner = np.repeat(np.arange(len(segments)), [len(some) for some in split])
    totals = np.bincount(owner, lengths)
    before = np.cumsum(lengths) - lengths - (np.cumsum(totals) - totals)[owner]
    starts, ends = np.array([(segment.start, segment.end) for segment in segments], float).T
    step = ((ends - starts) / totals)[owner]
    start = starts[owner] + step * before
    end = start + step * lengths
    if as_hypothesis:
        start, end = (start + end) / 2 - COLLAR_SECONDS, (start + end) / 2 + COLLAR_SECONDS
    # MeetEval's search within a band expects no time below zero.
    start, end = (np.round(times + COLLAR_SECONDS, DECIMALS) for times in (start, end))
    if widened:
        start = np.minimum.accumulate(start[::-1])[::-1]
    times = list(zip(start.tolist(), end.tolist(), strict=True))
    return TimedWords(words, times, bool((np.diff(start, prepend=0) >= 0).all()))


def distance(reference: TimedWords, hypothesis: TimedWords) -> int:
    return int(
        time_constrained_levenshtein_distance(
            reference.words,
            hypothesis.words,
            reference.times,
            hypothesis.times,
            prune=reference.ascending and hypothesis.ascending,
        )
    )
