"""Transcribing a user's files: which track each goes to, and what became of it."""

import logging
import os
from collections import Counter
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

from manyvoices.api.common import Device, IncompleteError, PathArgument
from manyvoices.api.transcribe_audio import AudioJob
from manyvoices.api.transcribe_video import VideoJob
from manyvoices.api.transcribed import Transcribed
from manyvoices.core.errors import InputError, some_of
from manyvoices.core.progress import progress

log = logging.getLogger(__name__)


def transcribe(
    inputs: PathArgument | Iterable[PathArgument],
    out: PathArgument | None = None,
    *,
    model: PathArgument | None = None,
    device: Device = "auto",
    formats: str | Iterable[str] = (),
    language: str | None = None,
    min_speakers: int | None = None,
    max_speakers: int | None = None,
    audio_only: bool = False,
    cropped: bool = False,
    allow_endpoints: Iterable[str] = (),
) -> dict[str, Transcribed]:
    """Who said what and when, by recording. Files are written only if `out` names a folder.

    `inputs` are audio files, videos of a face, MCoRec recordings, or folders. If some fail, the
    rest are still done, and IncompleteError carries them."""
    folder = None if out is None else Path(out)
    if folder:
        _require_writable(folder)
    if min_speakers and max_speakers and min_speakers > max_speakers:
        raise InputError("--min-speakers is more than --max-speakers. Change one.")
    given = [inputs] if isinstance(inputs, str | PathLike) else inputs
    sources = _sources([Path(one) for one in given])
    heard: dict[str, Path] = {}
    seen: dict[str, Path] = {}
    causes = []
    for name, source in sources.items():
        try:
            (seen if _is_for_faces(source, audio_only) else heard)[name] = source
        except InputError as error:
            causes.append(_cause(error, source))

    kinds = [formats] if isinstance(formats, str) else list(formats)
    jobs: list[AudioJob | VideoJob] = [
        AudioJob.plan(heard, folder, kinds or ["all"], language, (min_speakers, max_speakers)),
        VideoJob.plan(seen, folder, cropped, list(allow_endpoints)),
    ]
    if seen and (kinds or language or min_speakers or max_speakers):
        log.warning(
            "the options for audio do not act on %s; --audio-only takes a video file as audio",
            some_of(seen.values()),
        )
    found = {}
    for job in (job for job in jobs if job.sources):
        try:
            outcomes = job.run(None if model is None else str(model), device)
            for name, outcome in progress(outcomes, "Transcribing", len(job.sources)):
                if isinstance(outcome, Exception):
                    causes.append(_cause(outcome, sources[name]))
                else:
                    found[name] = outcome
        except InputError as error:  # its model is missing or unfit
            if not (heard and seen):
                raise
            causes.append(_cause(error, some_of(job.sources.values())))

    done = {name: found[name] for name in sources if name in found}
    if causes:
        summary = f"Could not transcribe {len(sources) - len(done)} of {len(sources)} recordings."
        raise IncompleteError("\n  ".join([summary, *causes]), done)
    return done


def _require_writable(folder: Path) -> None:
    """Or that would show only after each recording has been decoded."""
    nearest = next(one for one in (folder, *folder.parents) if one.exists())
    if not nearest.is_dir():
        raise InputError(f"{nearest} is a file. Give --out a folder.")
    if not os.access(nearest, os.W_OK):
        raise InputError(f"{nearest} is read-only. Give another --out.")


def _cause(error: Exception, source: object) -> str:
    cause = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
    return cause if str(source) in cause else f"{source}: {cause}"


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
    from manyvoices.corpora.mcorec import metadata_of

    return any(
        metadata_of(folder).is_file()
        and ((folder / "speakers").is_dir() or any(folder.glob("*.mp4")))
        for folder in filter(Path.is_dir, (path, *path.glob("*")))
    )


def _is_for_faces(source: Path, audio_only: bool) -> bool:
    from manyvoices.corpora.mlcslm import AUDIO_SUFFIXES
    from manyvoices.media.decode import stream_starts

    if source.is_dir():
        return True
    if audio_only or source.suffix.lower() in AUDIO_SUFFIXES:
        return False
    return "video" in stream_starts(source)
