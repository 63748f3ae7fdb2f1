"""MLC-SLM's layout: `data/<variety>/<stem>.wav`, with the labels in `<stem>.txt` beside it."""

import logging
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from manyvoices.core.errors import InputError
from manyvoices.core.files import natural_order
from manyvoices.core.types import AudioPiece, Recording, Span, Speaker, Transcript
from manyvoices.core.varieties import id_from, variety_in
from manyvoices.corpora.reading import attempt, gathered, within_limits
from manyvoices.formats.mlcslm import read_label_file
from manyvoices.formats.names import by_stem, composed, entries

log = logging.getLogger(__name__)

AUDIO_SUFFIXES = (".wav", ".flac", ".mp3", ".m4a", ".aac", ".ogg", ".opus", ".aiff", ".wma", ".amr")
NOT_LABELS = re.compile(r"readme|licen[cs]e|notice|copying|changelog|md5|sha\d", re.IGNORECASE)


@dataclass(frozen=True)
class Files:
    audio: Path | None
    labels: Path | None


def read(folder: Path) -> list[Recording]:
    from manyvoices.core.progress import progress
    from manyvoices.media.header import audio_seconds

    found = find_files(folder)
    if not any(files.audio for files in found.values()):
        raise InputError(
            f"{folder} holds no audio. Give a split's folder, the one that has "
            "data/<variety>/<name>.wav and <name>.txt."
        )

    def recording(name: str, files: Files) -> Recording:
        if not files.audio:
            raise InputError(
                f"{files.labels} has no audio beside it. Restore that, or remove this."
            )
        duration = audio_seconds(files.audio)
        transcript = read_label_file(files.labels) if files.labels else None
        if transcript == ():
            log.warning("%s is empty, so nobody is taken to speak in %s", files.labels, name)
        sound = (AudioPiece(str(files.audio)),)
        whole = Recording(name, duration, sound, _speakers(transcript or (), duration), transcript)
        return within_limits(whole, files.labels or files.audio)

    return gathered(
        attempt(name, recording, name, found[name]) for name in progress(found, f"Reading {folder}")
    )


def read_labels(folder: Path) -> dict[str, Transcript]:
    """Each recording's transcript. The audio need not be there."""
    found = find_files(folder)
    if not any(files.labels for files in found.values()):
        raise InputError(
            f"{folder} holds no label file. Give a labelled split's folder, the one that has "
            "data/<variety>/<name>.txt."
        )

    def recording(name: str, files: Files) -> Recording:
        if not files.labels:
            raise InputError(f"{files.audio} has no .txt beside it. Add it, or move the audio.")
        said = read_label_file(files.labels)
        end = max((segment.end for segment in said), default=0)
        return within_limits(Recording(name, end, (), _speakers(said, end), said), files.labels)

    recordings = gathered(attempt(name, recording, name, files) for name, files in found.items())
    return {one.id: one.transcript or () for one in recordings}


def _speakers(transcript: Transcript, duration: float) -> tuple[Speaker, ...]:
    names = sorted({segment.speaker for segment in transcript}, key=natural_order)
    return tuple(Speaker(name, Span(0, duration)) for name in names)


def find_files(folder: Path) -> dict[str, Files]:
    """By recording id: `<variety>_<stem>`, with the folders too where that would not be unique."""
    own = folder.resolve().parts[-2:]
    found = [(path.relative_to(folder).parts, files) for path, files in _walk(folder, ())]
    named = [(variety_in((*own, *parts[:-1])), parts, files) for parts, files in found]
    uses = Counter(id_from(variety, parts[-1:]) for variety, parts, _ in named)
    by_id: dict[str, Files] = {}
    for variety, parts, files in named:
        name = id_from(variety, parts[-1:])
        if uses[name] > 1:
            name = composed(id_from(variety, parts))
        if name in by_id:
            raise InputError(f"Two recordings in {folder} would be called {name}. Rename one.")
        by_id[name] = files
    return by_id


def _walk(folder: Path, above: tuple[Path, ...]) -> Iterator[tuple[Path, Files]]:
    """Each recording's path without a suffix, and its files. Links are followed."""
    if (real := folder.resolve()) in above:
        return
    files = []
    for path in entries(folder):
        if path.suffix.lower() in (*AUDIO_SUFFIXES, ".txt"):
            files.append(path)
        elif path.is_dir():
            yield from _walk(path, (*above, real))
    audio, labels = by_stem(files, *AUDIO_SUFFIXES), by_stem(files, ".txt")
    for stem in audio | labels:
        if stem in audio or not NOT_LABELS.match(stem):
            yield folder / stem, Files(audio.get(stem), labels.get(stem))
