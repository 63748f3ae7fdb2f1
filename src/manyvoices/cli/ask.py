"""`manyvoices ask`."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

import manyvoices
from manyvoices.cli.output import AsJson, print_json

if TYPE_CHECKING:
    from manyvoices.api.asking import Answered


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
    try:
        _print(manyvoices.ask(audio, questions, out, model=model, device=device), as_json)
    except manyvoices.IncompleteError as error:
        if error.done:
            _print(error.done, as_json)
        raise


def _print(answers: "list[Answered]", as_json: bool) -> None:
    if as_json:
        print_json([asdict(one) for one in answers])
        return
    for one in answers:
        said = f"{one.letter}. {one.answer}" if one.letter else f"? {one.reply!r}"
        sure = "" if one.confidence is None else f" ({one.confidence:.0%})"
        print(f"{one.recording} {one.question_id}: {one.question}\n  {said}{sure}")
