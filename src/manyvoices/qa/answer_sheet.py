"""A model's answers to a split, with all that is needed to score and to repeat them."""

from dataclasses import dataclass
from pathlib import Path

from manyvoices.core.files import read_versioned, write_json
from manyvoices.core.questions import Answer
from manyvoices.qa.model_params import AnswerParams

FORMAT = 1


@dataclass(frozen=True)
class AnswerSheet:
    model: str
    answering: AnswerParams
    answers: dict[str, dict[str, Answer]]  # by recording, then by question
    cut: list[str]  # the recordings that the model heard only the start of
    funnel: dict[str, float]  # of the pool that the model last learnt from
    format: int = FORMAT

    @classmethod
    def read(cls, file: Path) -> "AnswerSheet":
        return read_versioned(file, cls, FORMAT)

    def write(self, file: Path) -> None:
        write_json(file, self)

    @property
    def by_key(self) -> dict[tuple[str, str], Answer]:
        return {(r, q): one for r, some in self.answers.items() for q, one in some.items()}
