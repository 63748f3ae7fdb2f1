"""Single-choice questions about a recording, and answers to them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

LETTERS = "ABCDEFGH"

Term = tuple[str, ...]  # a kind of phrase, then the times or words that fill it


@dataclass(frozen=True, slots=True)
class Meaning:
    """A measured question apart from any wording, so that it can be worded again."""

    kind: str
    slots: tuple[Term, ...]
    options: tuple[Term, ...]


@dataclass(frozen=True, slots=True)
class Question:
    recording: str
    id: str  # unique only within its recording
    stem: str
    options: tuple[str, ...]
    answer: int | None = None  # an index into `options`; None when unlabelled
    language: str | None = None  # of the question, as an ISO 639-1 code
    category: str | None = None
    subtype: str | None = None
    difficulty: str | None = None
    origin: tuple[str, ...] = ()  # each step that made it, first to last
    meaning: Meaning | None = None

    @property
    def key(self) -> tuple[str, str]:
        return self.recording, self.id

    def rotated(self, places: int) -> "Question":
        """The same question with each option moved `places` later, and the last ones to the top."""
        cut = -places % len(self.options)
        meaning = self.meaning
        if meaning:
            meaning = replace(meaning, options=meaning.options[cut:] + meaning.options[:cut])
        return replace(
            self,
            options=self.options[cut:] + self.options[:cut],
            answer=None if self.answer is None else (self.answer + places) % len(self.options),
            meaning=meaning,
        )


@dataclass(frozen=True, slots=True)
class Answer:
    choice: int | None  # None for a reply that could not be read
    confidence: float | None = None  # the choice's probability among the options, if scored
    reply: str | None = None  # the new text, if generated


class Answerer(Protocol):
    def answer(self, samples: "NDArray[np.float32]", questions: Sequence[Question]) -> list[Answer]:
        """One answer for each question, all about the 16 kHz sound `samples`."""


def asked_of_each(questions: Iterable[Question]) -> dict[str, list[Question]]:
    """By recording, in their order."""
    asked: dict[str, list[Question]] = {}
    for question in questions:
        asked.setdefault(question.recording, []).append(question)
    return asked
