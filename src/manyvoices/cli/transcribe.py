"""`manyvoices transcribe`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import manyvoices
from manyvoices.core.limits import MAX_SPEAKERS

Speakers = Annotated[
    int | None,
    typer.Option(min=1, max=MAX_SPEAKERS, help="For audio. By default they are counted."),
]


def transcribe(
    inputs: Annotated[
        list[Path],
        typer.Argument(help="Audio files, videos of a face, MCoRec recordings, or folders."),
    ],
    out: Annotated[Path, typer.Option("--out", "-o", help="The folder to write in.")],
    model: Annotated[
        str | None,
        typer.Option(
            help="Alias, version, folder or hub id. Default: champion, else candidate, else for "
            "audio a published Whisper, which is downloaded."
        ),
    ] = None,
    device: Literal["auto", "cpu", "cuda"] = "auto",
    formats: Annotated[
        list[str] | None,
        typer.Option(
            "--format",
            "-f",
            help="For audio: seglst, stm, rttm, vtt, srt, txt or all (the default). Repeatable.",
        ),
    ] = None,
    language: Annotated[
        str | None, typer.Option(help="For audio: a code such as en. By default it is detected.")
    ] = None,
    min_speakers: Speakers = None,
    max_speakers: Speakers = None,
    audio_only: Annotated[
        bool, typer.Option("--audio-only", help="Take video files as audio; look at no face.")
    ] = False,
    cropped: Annotated[
        bool, typer.Option("--cropped", help="The videos show only a mouth; look for no face.")
    ] = False,
    allow_endpoints: Annotated[
        list[str] | None,
        typer.Option(
            "--allow-endpoint",
            metavar="URL",
            help="An LLM's address to which a model from a folder or the hub may send the words "
            "of faces, and its key. Repeatable.",
        ),
    ] = None,
) -> None:
    """Write who said what and when: for audio a file in each format, and for faces a folder in
    MCoRec's submission layout."""
    try:
        done = manyvoices.transcribe(
            inputs,
            out,
            model=model,
            device=device,
            formats=formats or (),
            language=language,
            min_speakers=min_speakers,
            max_speakers=max_speakers,
            audio_only=audio_only,
            cropped=cropped,
            allow_endpoints=allow_endpoints or (),
        )
    except manyvoices.IncompleteError as error:
        print(f"Wrote {len(error.done)} recordings to {out}")
        raise
    print(f"Wrote {len(done)} of {len(done)} recordings to {out}")
