"""The silence filter: a question that is answered rightly without its audio teaches nothing."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from manyvoices.core.clock import to_samples
from manyvoices.core.files import digest_of, read_json, write_json
from manyvoices.core.progress import progress
from manyvoices.core.questions import LETTERS, Answerer, Question

ORIGIN = "passed the silence filter"
CHUNK = 512  # questions in one call, and the most answers that a kill can lose


class SilenceFilter:
    def __init__(self, answerer: Answerer, seconds: float, journal: Path) -> None:
        """`journal` is a folder for the answers so far, and must be this answerer's alone."""
        self.answerer, self.journal = answerer, journal
        self.silence = np.zeros(to_samples(seconds), np.float32)

    def passed(self, questions: Sequence[Question], across_orders: bool) -> list[Question]:
        """Those not answered rightly, or with `across_orders` not so in every rotation."""
        right = list(questions)
        for places in range(len(LETTERS) if across_orders else 1):
            asked = [one.rotated(places) for one in right if places < len(one.options)]
            choices = self._choices(asked)
            wrong = {one.key for one in asked if choices[one.stem, one.options] != one.answer}
            right = [one for one in right if one.key not in wrong]
        dropped = {one.key for one in right}
        return [
            replace(one, origin=(*one.origin, ORIGIN))
            for one in questions
            if one.key not in dropped
        ]

    def _choices(self, asked: list[Question]) -> dict[tuple[str, tuple[str, ...]], int | None]:
        """All recordings sound the same here, so each text is asked once."""
        distinct = {(one.stem, one.options): one for one in asked}
        texts, choices = list(distinct), []
        for start in progress(range(0, len(texts), CHUNK), "Answering in silence"):
            chunk = texts[start : start + CHUNK]
            file = self.journal / f"{digest_of([len(self.silence), chunk])}.json"
            if not file.exists():
                unlabelled = [replace(distinct[text], answer=None) for text in chunk]
                answers = self.answerer.answer(self.silence, unlabelled)
                write_json(file, [answer.choice for answer in answers])
            choices += read_json(file, list[int | None])
        return dict(zip(texts, choices, strict=True))
