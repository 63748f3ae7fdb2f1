"""`manyvoices ask`."""

import logging
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal

import typer

from manyvoices.cli.output import AsJson, print_json
from manyvoices.core.errors import InputError, some_of
from manyvoices.core.questions import LETTERS, Answer, Question
from manyvoices.core.varieties import variety_of

log = logging.getLogger(__name__)


def ask(
    audio: Annotated[Path, typer.Argument(help="An audio or video file, or an MLC-SLM split.")],
    questions: Annotated[Path, typer.Argument(help="Questions with their options, as JSON.")],
    model: Annotated[
        str | None,
        typer.Option(help="Alias, version, folder or hub id. Default: champion, else candidate."),
    ] = None,
    out: Annotated[
        Path | None, typer.Option("--out", "-o", help="Gets `recording question letter` lines.")
    ] = None,
    device: Literal["auto", "cpu", "cuda"] = "auto",
    as_json: AsJson = False,
) -> None:
    """Answer single-choice questions, hearing each recording once."""
    from manyvoices.core.progress import progress
    from manyvoices.formats.answers import write_answers
    from manyvoices.tracking.registry import located

    asked = _asked(audio, questions)
    if out and out.exists() and (out.is_dir() or any(map(out.samefile, (questions, *asked)))):
        raise InputError(f"{out} is a folder or one of the inputs. Give --out a new file.")
    with located("qa", model) as (bundle, label):
        import torch

        from manyvoices.systems.qa import QaSystem

        print(f"Answering with {label}", file=sys.stderr)
        system = QaSystem.load(bundle, device)
    answered: dict[Question, Answer] = {}
    failed = []
    for path, some in progress(asked.items(), "Answering"):
        try:
            answered.update(zip(some, system.ask(path, some), strict=True))
        except InputError as error:
            failed.append(str(error))
        except (MemoryError, torch.OutOfMemoryError):
            failed.append(f"{path} ran out of memory. Split it, or use --device cpu.")
    if answered:
        _print(answered, as_json)  # first, so that a file that cannot be written loses nothing
        if out:
            write_answers(out, list(answered), list(answered.values()))
    if failed:
        raise InputError("\n".join(failed))


def _asked(audio: Path, file: Path) -> dict[Path, list[Question]]:
    """For each audio file, its questions."""
    from manyvoices.corpora import mlcslm
    from manyvoices.formats.questions import read_questions, recording_at

    if not audio.exists():
        raise InputError(f"{audio} does not exist. Check the path.")
    asked: dict[str, list[Question]] = {}
    for question in read_questions(file):
        asked.setdefault(question.recording, []).append(question)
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


def _print(answered: dict[Question, Answer], as_json: bool) -> None:
    rows = [
        {
            "recording": question.recording,
            "question_id": question.id,
            "letter": None if answer.choice is None else LETTERS[answer.choice],
            "answer": None if answer.choice is None else question.options[answer.choice],
            "confidence": answer.confidence,
            "reply": answer.reply,
        }
        for question, answer in answered.items()
    ]
    if as_json:
        print_json(rows)
        return
    for question, row in zip(answered, rows, strict=True):
        said = f"{row['letter']}. {row['answer']}" if row["letter"] else f"? {row['reply']!r}"
        sure = "" if row["confidence"] is None else f" ({row['confidence']:.0%})"
        print(f"{question.recording} {question.id}: {question.stem}\n  {said}{sure}")
