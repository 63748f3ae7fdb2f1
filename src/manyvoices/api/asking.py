"""Answering a user's questions about their recordings."""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

from manyvoices.api.common import Device, IncompleteError, PathArgument, within_memory
from manyvoices.core.errors import InputError, some_of
from manyvoices.core.progress import progress
from manyvoices.core.questions import LETTERS, Answer, Question, asked_of_each
from manyvoices.core.varieties import variety_of
from manyvoices.corpora import mlcslm
from manyvoices.formats.answers import write_answers
from manyvoices.formats.questions import read_questions, recording_at
from manyvoices.tracking.registry import locate

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Answered:
    recording: str
    question_id: str
    question: str
    letter: str | None  # these two are None for a reply that could not be read
    answer: str | None
    confidence: float | None  # None where the model wrote a reply instead of scoring the options
    reply: str | None


def ask(
    audio: PathArgument,
    questions: PathArgument,
    out: PathArgument | None = None,
    *,
    model: PathArgument | None = None,
    device: Device = "auto",
) -> list[Answered]:
    """Answer the file of single-choice `questions` about `audio`, a file or a split's folder.

    `out` gets `recording question letter` lines. If some recordings fail, the rest are still
    done, and IncompleteError carries them."""
    asked, file = _asked(Path(audio), Path(questions)), None if out is None else Path(out)
    if file and file.exists() and (file.is_dir() or any(map(file.samefile, (questions, *asked)))):
        raise InputError(f"{file} is a folder or one of the inputs. Give --out a new file.")
    with locate("qa", None if model is None else str(model)) as found, within_memory():
        from manyvoices.systems.qa import QaSystem

        log.info("Answering with %s", found.label)
        system = QaSystem.load(found.folder, device)
    answers: dict[Question, Answer] = {}
    causes = []
    for path, some in progress(asked.items(), "Answering"):
        try:
            with within_memory(path):
                answers.update(zip(some, system.ask(path, some), strict=True))
        except InputError as error:
            causes.append(str(error))
    if answers and file:
        try:
            write_answers(file, list(answers), list(answers.values()))
        except OSError as error:
            causes.append(f"Cannot write {file}: {error.strerror}. Give another --out.")
    done = [_answered(question, answer) for question, answer in answers.items()]
    if causes:
        raise IncompleteError("\n".join(causes), done)
    return done


def _answered(question: Question, answer: Answer) -> Answered:
    return Answered(
        question.recording,
        question.id,
        question.stem,
        None if answer.choice is None else LETTERS[answer.choice],
        None if answer.choice is None else question.options[answer.choice],
        answer.confidence,
        answer.reply,
    )


def _asked(audio: Path, file: Path) -> dict[Path, list[Question]]:
    """For each audio file, its questions."""
    if not audio.exists():
        raise InputError(f"{audio} does not exist. Check the path.")
    asked = asked_of_each(read_questions(file))
    if audio.is_dir():
        paths = {name: one.audio for name, one in mlcslm.find_files(audio).items() if one.audio}
        if not paths:
            raise InputError(f"{audio} holds no audio. Give a split's folder, or one audio file.")
        if absent := [name or "(no name)" for name in asked if name not in paths]:
            raise InputError(
                f"{file} asks about {some_of(absent)}, which {audio} lacks. Give each question a "
                f"session_id such as {next(iter(paths))}, or give one audio file."
            )
        return {paths[name]: some for name, some in asked.items()}

    own = recording_at(str(audio.absolute()))
    if list(asked) == [""]:
        return {audio: [replace(question, recording=own) for question in asked[""]]}
    names = [own] if own in asked else [name for name in asked if _may_be(name, own)]
    if len(asked) == 1 and not names:
        names = list(asked)
        log.warning("%s asks about %s; taking %s to be that", file, *names, audio)
    if len(names) != 1:
        raise InputError(
            f"{file} asks about {some_of(map(repr, asked), 3)}, and it is not clear which of them "
            f"{audio} is. Name the file after its recording, or give the folder of the split."
        )
    if others := sum(map(len, asked.values())) - len(asked[names[0]]):
        log.warning("Leaving out %d questions that are not about %s", others, names[0])
    return {audio: asked[names[0]]}


def _may_be(recording: str, own: str) -> bool:
    """A file taken out of its variety's folder has lost that start of its id."""
    return recording in (f"{variety_of(recording)}_{own}", own.removeprefix(f"{variety_of(own)}_"))
