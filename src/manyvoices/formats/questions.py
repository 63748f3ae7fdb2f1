"""MLC-SLM's question files: a recording a line (dev), a question a line (evaluation), or chats."""

import json
import re
import sys
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path, PureWindowsPath
from typing import Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError, field_validator

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.files import describe, read_text, write_text
from manyvoices.core.questions import LETTERS, Question
from manyvoices.core.varieties import LANGUAGES, id_from, variety_in, variety_of
from manyvoices.formats.json_files import distinct_keys
from manyvoices.formats.letters import choice_in
from manyvoices.formats.names import composed

UNNAMED = ""  # the recording of a question whose file names none

_BLANK = re.compile(r"\s*")
_OPTION_LINE = re.compile(rf"\n[ \t]*([{LETTERS}])[.)] +")
_CODES = {variety.split("_")[0].lower(): code for variety, code in LANGUAGES.items()}


class _Row(BaseModel):
    model_config = ConfigDict(
        coerce_numbers_to_str=True, str_strip_whitespace=True, defer_build=True
    )


class _Option(_Row):
    label: str
    text: str = Field(min_length=1)


class _Asked(_Row):
    """One question, with the keys of its recording's row."""

    question_stem: str = Field(min_length=1)
    options: list[_Option]
    session_id: str | None = None
    path: str | None = None
    question_id: str | None = None
    answer: str | None = Field(None, validation_alias=AliasChoices("correct_answer", "answer"))
    language: str | None = None
    category: str | None = None
    subtype: str | None = None
    difficulty: str | None = None

    @field_validator("options", mode="before")
    @classmethod
    def _labelled(cls, options: Any) -> Any:
        """Plain texts in order, or texts by label, will do as well."""
        if isinstance(options, list) and not any(isinstance(one, dict) for one in options):
            options = {chr(ord("A") + place): text for place, text in enumerate(options)}
        if isinstance(options, dict):
            return [{"label": label, "text": text} for label, text in options.items()]
        return options


class _Message(_Row):
    role: str
    content: str


class _Chat(_Row):
    messages: list[_Message]
    audios: list[str] = Field([], max_length=1)


class _Session(_Row):
    questions: list[dict[str, Any]]


def read_questions(path: Path) -> list[Question]:
    """In file order. A question without an id gets its number within its recording: Q001."""
    questions: list[Question] = []
    counts: Counter[str] = Counter()
    for place, row in _rows(path):
        where = place
        try:
            for number, fields in enumerate(_flattened(row), 1):
                where = f"{place}, question {number}" if "questions" in row else place
                asked = _Asked.model_validate(fields)
                recording = composed(asked.session_id or recording_at(asked.path))
                counts[recording] += 1
                name = composed(asked.question_id or f"Q{counts[recording]:03}")
                questions.append(_question(asked, recording, name))
        except ValueError as error:
            cause = describe(error) if isinstance(error, ValidationError) else error
            raise InputError(f"{path}, {where}: {cause}. See docs/qa-data.md.") from None
    if not questions:
        raise InputError(f"{path} holds no question. See docs/qa-data.md.")
    uses = Counter(question.key for question in questions)
    if twice := [" ".join(key).strip() for key, count in uses.items() if count > 1]:
        raise InputError(f"{path} has {some_of(twice)} more than once. Give each its own id.")
    return questions


def write_dev_questions(path: Path, questions: Iterable[Question]) -> None:
    rows: dict[str, list[dict[str, Any]]] = {}
    for one in questions:
        rows.setdefault(one.recording, []).append(
            _unlabelled(one)
            | {
                "correct_answer": None if one.answer is None else LETTERS[one.answer],
                "language": one.language,
                "category": one.category,
                "subtype": one.subtype,
                "difficulty": one.difficulty,
            }
        )
    _write(path, ({"path": _path_of(name), "questions": asked} for name, asked in rows.items()))


def write_eval_questions(path: Path, questions: Iterable[Question]) -> None:
    _write(path, ({"session_id": one.recording} | _unlabelled(one) for one in questions))


def _write(path: Path, rows: Iterable[dict[str, Any]]) -> None:
    write_text(path, "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows))


def _unlabelled(question: Question) -> dict[str, Any]:
    options = [{"label": LETTERS[n], "text": text} for n, text in enumerate(question.options)]
    return {"question_id": question.id, "question_stem": question.stem, "options": options}


def _path_of(recording: str) -> str:
    variety = variety_of(recording)
    return f"dev/{variety}/{recording[len(variety) + 1 :]}.wav" if variety else f"{recording}.wav"


def recording_at(path: str | None) -> str:
    """English_British/1.wav and English/British/1.wav are both English_British_1."""
    if not path:
        return UNNAMED
    file = PureWindowsPath(composed(path))  # which takes either kind of slash
    return id_from(variety_in(("", *file.parts[:-1])), [file.stem])


def _rows(path: Path) -> Iterator[tuple[str, Any]]:
    """Each JSON value with its place in the file, and the items of a list one by one."""
    text, decoder = read_text(path), json.JSONDecoder(object_pairs_hook=distinct_keys)
    start, end, line = 0, 0, 1
    while (blank := _BLANK.match(text, end)) and blank.end() < len(text):
        line, start = line + text.count("\n", start, blank.end()), blank.end()
        try:
            value, end = decoder.raw_decode(text, start)
        except json.JSONDecodeError as error:
            raise InputError(
                f"{path}, line {error.lineno} is not JSON ({error.msg}). Mend or remove it."
            ) from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, from line {line}: {error}. Mend it.") from None
        if isinstance(value, list):
            yield from ((f"item {number}", item) for number, item in enumerate(value, 1))
        else:
            yield f"line {line}", value


def _flattened(row: Any) -> list[dict[str, Any]]:
    if not isinstance(row, dict):
        raise ValueError("expected a JSON object")
    if "questions" in row:
        return [row | one for one in _Session.model_validate(row).questions]
    if "messages" not in row:
        return [row]
    chat = _Chat.model_validate(row)
    said = {message.role: message.content for message in chat.messages}
    if "user" not in said or len(said) != len(chat.messages):
        raise ValueError("a chat must have one user message, and at most one reply")
    stem, *rest = _OPTION_LINE.split(said["user"].replace("<audio>", "", 1))
    options = [{"label": a, "text": b} for a, b in zip(rest[::2], rest[1::2], strict=True)]
    fields = {"question_stem": stem, "options": options, "correct_answer": said.get("assistant")}
    return [row | fields | ({"path": chat.audios[0]} if chat.audios else {})]


def _question(asked: _Asked, recording: str, name: str) -> Question:
    if any(len(part.split()) > 1 for part in (recording, name)):
        raise ValueError(f"an id has a space, which an answer line cannot hold: {recording} {name}")
    if not 2 <= len(asked.options) <= len(LETTERS):
        raise ValueError(f"{name} has {len(asked.options)} options, but needs 2 to {len(LETTERS)}")
    letters = list(LETTERS[: len(asked.options)])
    texts = {option.label.upper().strip(".()"): option.text for option in asked.options}
    if sorted(texts) != letters:
        raise ValueError(f"{name} has the labels {some_of(texts)}, but needs {some_of(letters)}")
    answer = choice_in(asked.answer or "")
    if asked.answer and answer not in range(len(letters)):
        raise ValueError(f"the answer to {name} is {asked.answer!r}, not one of {some_of(letters)}")
    return Question(
        recording,
        name,
        asked.question_stem,
        tuple(texts[letter] for letter in letters),
        answer,
        sys.intern(_code_of(asked.language)) if asked.language else None,
        asked.category and sys.intern(asked.category),
        asked.subtype and sys.intern(asked.subtype),
        asked.difficulty and sys.intern(asked.difficulty),
    )


def _code_of(language: str) -> str:
    """A language may be given by its code, its name or a variety."""
    name = re.split(r"[\W_]", unicodedata.normalize("NFKC", language).lower())[0]
    return _CODES.get(name, name)
