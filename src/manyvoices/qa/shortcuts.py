"""How far the text of questions alone gives their answers away."""

import zlib
from collections import Counter
from collections.abc import Sequence
from math import sqrt
from statistics import fmean

from manyvoices.core.questions import Question


def gain(question: Question, scores: Sequence[float]) -> float:
    """How much better than chance it is to pick the best-scored option, with ties drawn by lot."""
    best = [place for place, score in enumerate(scores) if score == max(scores)]
    return (question.answer in best) / len(best) - 1 / len(scores)


def gains_by_length(question: Question) -> dict[str, float]:
    lengths = [len(option) for option in question.options]
    return {
        "longest_option": gain(question, lengths),
        "shortest_option": gain(question, [-length for length in lengths]),
    }


def by_length(questions: Sequence[Question]) -> dict[str, float]:
    gains = [gains_by_length(question) for question in questions]
    return {way: fmean(one[way] for one in gains) for way in gains[0]}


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
    surplus: Counter[tuple[int, str | None, str]] = Counter()
    halves = [zlib.adler32(question.recording.encode()) % 2 for question in questions]
    for half, one in zip(halves, questions, strict=True):
        for place, option in enumerate(one.options):
            surplus[half, one.subtype, option] += len(one.options) * (place == one.answer) - 1
    return fmean(
        gain(one, [surplus[1 - half, one.subtype, option] for option in one.options])
        for half, one in zip(halves, questions, strict=True)
    )
