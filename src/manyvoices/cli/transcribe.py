"""`manyvoices transcribe`: its options, and which track each input goes to."""

import sys
from collections import Counter
from pathlib import Path
from typing import Annotated, Literal

import typer

from manyvoices.cli.transcribe_audio import AudioJob
from manyvoices.cli.transcribe_video import VideoJob
from manyvoices.core.errors import InputError, some_of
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
        typer.Option(help="Alias, version, folder or hub id. Default: champion, else candidate."),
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
    from manyvoices.core.progress import progress

    if out.exists() and not out.is_dir():
        raise InputError(f"{out} is a file. Give --out a folder.")
    if min_speakers and max_speakers and min_speakers > max_speakers:
        raise InputError("--min-speakers is more than --max-speakers. Change one.")
    heard: dict[str, Path] = {}
    seen: dict[str, Path] = {}
    sources = _sources(inputs)
    for name, source in sources.items():
        try:
            (seen if _is_for_faces(source, audio_only) else heard)[name] = source
        except InputError as error:
            _complain(error, source)

    jobs: list[AudioJob | VideoJob] = [
        AudioJob.plan(heard, out, formats or ["all"], language, (min_speakers, max_speakers)),
        VideoJob.plan(seen, out, cropped, allow_endpoints or []),
    ]
    if seen and (formats or language or min_speakers or max_speakers):
        print(
            f"note: the options for audio do not act on {some_of(seen.values())}; --audio-only "
            "takes a video file as audio",
            file=sys.stderr,
        )
    written = set()
    for job in (job for job in jobs if job.sources):
        try:
            for name, fault in progress(job.run(model, device), "Transcribing", len(job.sources)):
                if fault:
                    _complain(fault, sources[name])
                else:
                    written.add(name)
        except InputError as error:  # its model is missing or unfit
            if not (heard and seen):
                raise
            _complain(error, some_of(job.sources.values()))

    print(f"Wrote {len(written)} of {len(sources)} recordings to {out}")
    if failed := [source for name, source in sources.items() if name not in written]:
        raise InputError(f"Could not transcribe {some_of(failed)}; see above.")


def _complain(error: Exception, source: object) -> None:
    cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    named = cause if str(source) in cause else f"{source}: {cause}"
    print(f"error: {named}", file=sys.stderr)


def _sources(inputs: list[Path]) -> dict[str, Path]:
    """Each file and each MCoRec recording's folder, by the name that its answers get."""
    from manyvoices.corpora.mcorec import recording_folders, recording_id
    from manyvoices.corpora.sound_files import sound_files

    names: dict[Path, str] = {}
    for path in inputs:
        if not path.exists():
            raise InputError(f"{path} does not exist. Check the path.")
        if _is_mcorec(path):
            names |= {folder: recording_id(folder) for folder in recording_folders(path)}
        else:
            names |= {file: name for name, file in sound_files(path).items()}
    uses = Counter(name.casefold() for name in names.values())  # as some file systems compare them
    if twice := sorted({name for name in names.values() if uses[name.casefold()] > 1}):
        raise InputError(f"Two inputs are named {some_of(twice)}. Give each its own --out.")
    return {name: source for source, name in names.items()}


def _is_mcorec(path: Path) -> bool:
    """A recording or a split. Other corpora have a metadata.json too."""
    return any(
        (folder / "metadata.json").is_file()
        and ((folder / "speakers").is_dir() or any(folder.glob("*.mp4")))
        for folder in (path, *path.glob("*"))
    )


def _is_for_faces(source: Path, audio_only: bool) -> bool:
    from manyvoices.corpora.mlcslm import AUDIO_SUFFIXES
    from manyvoices.media.decode import stream_starts

    if source.is_dir():
        return True
    if audio_only or source.suffix.lower() in AUDIO_SUFFIXES:  # a cover counts as a video stream
        return False
    return "video" in stream_starts(source)
