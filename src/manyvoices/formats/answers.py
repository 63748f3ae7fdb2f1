"""MLC-SLM's answer files: `recording question letter`, one answer a line."""

import re
from collections.abc import Sequence
from pathlib import Path

from manyvoices.core.errors import InputError
from manyvoices.core.files import read_text, write_text
from manyvoices.core.questions import LETTERS, Answer, Question
from manyvoices.formats.letters import choice_in
from manyvoices.formats.names import composed

UNREADABLE = "?"

_JSON = re.compile(r'\s*[{\[]\s*["{\[]')
_SEPARATOR = re.compile(r"[\s,;|]+")
# As written here, where an id may hold one of those separators, since a file's name can.
_PLAIN = re.compile(rf'(\S*[^\s,;|"])[ \t]+(\w\S*(?<![,;|"]))[ \t]+([{LETTERS}?])\s*')


def write_answers(path: Path, questions: Sequence[Question], answers: Sequence[Answer]) -> None:
    letters = (UNREADABLE if one.choice is None else LETTERS[one.choice] for one in answers)
    pairs = zip(questions, letters, strict=True)
    write_text(path, "".join(f"{one.recording} {one.id} {letter}\n" for one, letter in pairs))


def read_answers(path: Path) -> dict[tuple[str, str], Answer]:
    """By recording and question id. What is not a letter is kept, as an answer with no choice."""
    answers: dict[tuple[str, str], Answer] = {}
    for number, line in enumerate(read_text(path).split("\n"), 1):
        fields = _fields(composed(line))
        if not any(fields):
            continue
        if len(fields) < 2 or _JSON.match(line):
            raise InputError(f"{path}, line {number} is not `recording question letter`. Mend it.")
        recording, name, reply = (*fields, "")[:3]
        if (recording, name) in answers:
            raise InputError(f"{path}, line {number} answers {recording} {name} again. Keep one.")
        answers[recording, name] = Answer(choice_in(reply), reply=reply)
    return answers


def _fields(line: str) -> Sequence[str]:
    if plain := _PLAIN.fullmatch(line):
        return plain.groups()
    return _SEPARATOR.split(line.replace('"', "").strip(" \t,;|"), maxsplit=2)
