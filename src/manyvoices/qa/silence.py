"""The silence filter: a question that is answered rightly without its audio teaches nothing."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from manyvoices.core.clock import to_samples
from manyvoices.core.questions import LETTERS, Answerer, Question

ORIGIN = "passed the silence filter"
CHUNK = 512  # questions in one call, and the most answers that a kill can lose


Text = tuple[str, tuple[str, ...]]  # a stem and its options
Choices = list[int | None]


@dataclass(frozen=True)
class Chunk:
    id: str
    duration: float
    questions: list[Question]


# Does the work on every chunk, and gives the results by id. It may keep them, or share the work.
Each = Callable[[Sequence[Chunk], Callable[[Chunk], Choices], str], Mapping[str, Choices]]


class SilenceFilter:
    def __init__(self, answerer: Answerer, seconds: float, each: Each) -> None:
        self.answerer, self.seconds, self.each = answerer, seconds, each
        self.silence = np.zeros(to_samples(seconds), np.float32)

    def passed(self, questions: Sequence[Question], across_orders: bool) -> list[Question]:
        """Those not answered rightly, or with `across_orders` not so in every rotation."""
        right = list(questions)
        for places in range(len(LETTERS) if across_orders else 1):
            asked = [one.rotated(places) for one in right if places < len(one.options)]
            choices = self._choices(asked, places)
            wrong = {one.key for one in asked if choices[one.stem, one.options] != one.answer}
            right = [one for one in right if one.key not in wrong]
        dropped = {one.key for one in right}
        return [
            replace(one, origin=(*one.origin, ORIGIN))
            for one in questions
            if one.key not in dropped
        ]

    def _choices(self, asked: list[Question], places: int) -> dict[Text, int | None]:
        """All recordings sound the same here, so each text is asked once."""
        distinct = {(one.stem, one.options): one for one in asked}
        questions = list(distinct.values())
        chunks = [
            Chunk(
                f"questions from {n + 1} in order {places + 1}",
                self.seconds,
                questions[n : n + CHUNK],
            )
            for n in range(0, len(questions), CHUNK)
        ]
        found = self.each(chunks, self._answer, "Answering in silence")
        choices = (choice for chunk in chunks for choice in found[chunk.id])
        return dict(zip(distinct, choices, strict=True))

    def _answer(self, chunk: Chunk) -> Choices:
        unlabelled = [replace(one, answer=None) for one in chunk.questions]
        return [answer.choice for answer in self.answerer.answer(self.silence, unlabelled)]
