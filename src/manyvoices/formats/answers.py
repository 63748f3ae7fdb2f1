"""MLC-SLM's answer files: `recording question letter`, one answer a line."""

import re
from collections.abc import Sequence
from pathlib import Path

from manyvoices.core.errors import InputError
from manyvoices.core.files import read_text, write_text
from manyvoices.core.questions import LETTERS, Answer, Question
from manyvoices.formats.letters import choice_in

UNREADABLE = "?"

_SEPARATOR = re.compile(r"[\s,;|]+")


def write_answers(path: Path, questions: Sequence[Question], answers: Sequence[Answer]) -> None:
    letters = (UNREADABLE if one.choice is None else LETTERS[one.choice] for one in answers)
    pairs = zip(questions, letters, strict=True)
    write_text(path, "".join(f"{one.recording} {one.id} {letter}\n" for one, letter in pairs))


def read_answers(path: Path) -> dict[tuple[str, str], Answer]:
    """By recording and question id. What is not a letter is kept, as an answer with no choice."""
    answers: dict[tuple[str, str], Answer] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        fields = _SEPARATOR.split(line.replace('"', "").strip(" \t,;|"), maxsplit=2)
        if not any(fields):
            continue
        if len(fields) < 2 or line.lstrip().startswith(("{", "[")):
            raise InputError(f"{path}, line {number} is not `recording question letter`. Mend it.")
        recording, name, reply = (*fields, "")[:3]
        if (recording, name) in answers:
            raise InputError(f"{path}, line {number} answers {recording} {name} again. Keep one.")
        answers[recording, name] = Answer(choice_in(reply), reply=reply)
    return answers
