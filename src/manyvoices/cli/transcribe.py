"""`manyvoices transcribe`."""

import sys
from collections import Counter
from pathlib import Path
from typing import Annotated, Literal

import typer

from manyvoices.core.errors import InputError, some_of


def transcribe(
    inputs: Annotated[list[Path], typer.Argument(help="MCoRec recordings, or splits of them.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="Gets a folder for each recording.")],
    model: Annotated[
        str | None,
        typer.Option(help="Alias, version, folder or hub id. Default: champion, else candidate."),
    ] = None,
    device: Literal["auto", "cpu", "cuda"] = "auto",
) -> None:
    """Write each speaker's words and conversation, in MCoRec's submission layout."""
    from manyvoices.core.progress import progress
    from manyvoices.corpora.mcorec import read_recording, recording_folders
    from manyvoices.formats.mcorec import write_answers
    from manyvoices.tracking.registry import located

    folders = list(dict.fromkeys(folder for path in inputs for folder in recording_folders(path)))
    names = Counter(folder.resolve().name for folder in folders)
    if twice := [name for name, count in names.items() if count > 1]:
        raise InputError(f"Two inputs are named {some_of(twice)}. Give each its own --out.")

    with located("mcorec", model) as (bundle, label):
        from manyvoices.systems.mcorec import McorecSystem

        print(f"Transcribing with {label}", file=sys.stderr)
        system = McorecSystem.load(bundle, device)
    failed = []
    for folder in progress(folders, "Transcribing"):
        try:
            recording = read_recording(folder, labels=False)
            write_answers(out / recording.id, system.transcribe(recording))
        except InputError as error:
            print(f"error: {error}", file=sys.stderr)
            failed.append(folder)
    print(f"Wrote {len(folders) - len(failed)} of {len(folders)} recordings to {out}")
    if failed:
        raise InputError(f"Could not transcribe {some_of(failed)}; see above.")
