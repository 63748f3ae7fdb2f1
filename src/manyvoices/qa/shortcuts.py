"""How far the text of questions alone gives their answers away."""

import zlib
from array import array
from collections import defaultdict
from collections.abc import Sequence
from math import sqrt
from statistics import fmean

from manyvoices.core.questions import Question


def gain(question: Question, scores: Sequence[float]) -> float:
    """How much better than chance it is to pick the best-scored option, with ties drawn by lot."""
    best, answer = max(scores), question.answer
    is_best = answer is not None and 0 <= answer < len(scores) and scores[answer] == best
    return is_best / scores.count(best) - 1 / len(scores)


def gains_by_length(question: Question) -> dict[str, float]:
    lengths = [len(option) for option in question.options]
    return {
        "longest_option": gain(question, lengths),
        "shortest_option": gain(question, [-length for length in lengths]),
    }


def by_length(questions: Sequence[Question]) -> dict[str, float]:
    gains: dict[str, array[float]] = defaultdict(lambda: array("d"))
    for question in questions:
        for way, one in gains_by_length(question).items():
            gains[way].append(one)
    return {way: fmean(all_) for way, all_ in gains.items()}


def most_gain(questions: int) -> float:
    """How far from chance a shortcut may lie: 2 points and two standard errors."""
    return 0.02 + 1 / sqrt(questions)


def shortcuts(questions: Sequence[Question]) -> dict[str, float]:
    """Accuracy above chance, for ways of answering that hear nothing."""
    letters = range(max(len(question.options) for question in questions))
    by_letter = (
        fmean((one.answer == n) - 1 / len(one.options) for one in questions if n < len(one.options))
        for n in letters
    )
    return {
        **by_length(questions),
        "best_letter": max(by_letter),
        "familiar_option": _familiar(questions),
    }


def _familiar(questions: Sequence[Question]) -> float:
    """Pick the option that beat chance most in the other half of the recordings."""
    surplus: dict[tuple[int, str | None], dict[str, int]] = defaultdict(dict)
    halves = [zlib.adler32(question.recording.encode()) % 2 for question in questions]
    for half, one in zip(halves, questions, strict=True):
        own = surplus[half, one.subtype]
        for place, option in enumerate(one.options):
            own[option] = own.get(option, 0) + len(one.options) * (place == one.answer) - 1
    return fmean(
        gain(one, [surplus[1 - half, one.subtype].get(option, 0) for option in one.options])
        for half, one in zip(halves, questions, strict=True)
    )
