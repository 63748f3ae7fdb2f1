"""Accuracy on single-choice questions. A missing or unreadable answer is wrong, and is counted."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.questions import LETTERS, Answer, Question
from manyvoices.core.varieties import language_of
from manyvoices.scoring.intervals import Estimate, Groups, estimate, estimates, ungrouped

UNKNOWN = "unknown"
FACETS: dict[str, Callable[[Question], str | None]] = {
    "language": lambda question: question.language or language_of(question.recording),
    "category": lambda question: question.category,
    "subtype": lambda question: question.subtype,
    "difficulty": lambda question: question.difficulty,
}


@dataclass(frozen=True)
class Part:
    questions: int
    accuracy: Estimate
    chance: float


@dataclass(frozen=True)
class Scores:
    metrics: dict[str, Estimate]  # accuracy, macro_accuracy, chance and above_chance
    rows: list[dict[str, Any]]  # one a recording
    breakdown: dict[str, dict[str, Part]]  # by facet, then by its value
    predicted: dict[str, int]  # how often each letter was given
    expected: dict[str, int]  # and how often it is right
    unreadable: list[tuple[str, str]]
    missing: list[tuple[str, str]]
    tallies: dict[str, Groups]  # behind each of the metrics


def score_answers(
    questions: Sequence[Question], answers: Sequence[Answer] | Mapping[tuple[str, str], Answer]
) -> Scores:
    """`answers` are in the order of `questions`, or by their keys.

    `accuracy` pools all questions; `macro_accuracy` gives each recording the same weight.
    """
    if not isinstance(answers, Mapping):
        answers = {one.key: answer for one, answer in zip(questions, answers, strict=True)}
    _require_scorable(questions, answers)
    choices = {
        one.key: choice
        for one in questions
        if one.key in answers and (choice := answers[one.key].choice) in range(len(one.options))
    }

    def right(question: Question) -> bool:
        return choices.get(question.key) == question.answer

    def part(asked: list[Question]) -> Part:
        chance = sum(map(_chance, asked)) / len(asked)
        return Part(len(asked), estimate(_tallies(asked, right)), chance)

    missing = [one.key for one in questions if one.key not in answers]
    unreadable = [one.key for one in questions if one.key in answers and one.key not in choices]
    missed, unread = (Counter(name for name, _ in keys) for keys in (missing, unreadable))
    hits = _tallies(questions, right)
    tallies = {
        "accuracy": ungrouped(hits),
        "macro_accuracy": ungrouped({name: (a / b, 1) for name, (a, b) in hits.items()}),
        "chance": ungrouped(_tallies(questions, _chance)),
        "above_chance": ungrouped(_tallies(questions, lambda one: right(one) - _chance(one))),
    }
    return Scores(
        metrics=estimates(tallies),
        rows=[
            {"recording": name, "questions": count, "right": total, "accuracy": total / count}
            | {"unreadable": unread[name], "missing": missed[name]}
            for name, (total, count) in hits.items()
        ],
        breakdown={
            facet: {value: part(asked) for value, asked in _grouped(questions, value_of).items()}
            for facet, value_of in FACETS.items()
        },
        predicted=_letters(choices.values()),
        expected=_letters(one.answer for one in questions),
        unreadable=unreadable,
        missing=missing,
        tallies=tallies,
    )


def _require_scorable(
    questions: Sequence[Question], answers: Mapping[tuple[str, str], Answer]
) -> None:
    if unlabelled := [" ".join(one.key) for one in questions if one.answer is None]:
        raise InputError(
            f"The reference has no correct_answer for {some_of(unlabelled, 3)}. "
            "Score against labelled questions; the evaluation files have no answers."
        )
    keys = {one.key for one in questions}
    if unknown := [" ".join(key) for key in answers if key not in keys]:
        raise InputError(
            f"The reference has no question {some_of(unknown, 3)}. Its ids look like "
            f"{' '.join(questions[0].key)}. Mend those lines, or remove them if they are a "
            "heading or belong to another split."
        )


def _chance(question: Question) -> float:
    return 1 / len(question.options)


def _grouped(
    questions: Iterable[Question], value_of: Callable[[Question], str | None]
) -> dict[str, list[Question]]:
    groups: dict[str, list[Question]] = {}
    for question in questions:
        groups.setdefault(value_of(question) or UNKNOWN, []).append(question)
    return dict(sorted(groups.items()))


def _tallies(
    questions: Iterable[Question], worth: Callable[[Question], float]
) -> dict[str, tuple[float, float]]:
    groups = _grouped(questions, lambda question: question.recording)
    return {name: (sum(map(worth, asked)), len(asked)) for name, asked in groups.items()}


def _letters(choices: Iterable[int | None]) -> dict[str, int]:
    return dict(sorted(Counter(LETTERS[n] for n in choices if n is not None).items()))
