"""MLC-SLM's layout: `data/<variety>/<stem>.wav`, with the labels in `<stem>.txt` beside it."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.files import natural_order, visible
from manyvoices.core.types import AudioPiece, Recording, Span, Speaker, Transcript
from manyvoices.core.varieties import id_from, variety_in
from manyvoices.formats.mlcslm import read_label_file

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
    audio = {name: files.audio for name, files in found.items() if files.audio}
    if not audio:
        raise InputError(
            f"{folder} holds no audio. Give a split's folder, the one that has "
            "data/<variety>/<name>.wav and <name>.txt."
        )
    if mute := [files.labels for files in found.values() if not files.audio]:
        raise InputError(f"{some_of(mute)} has no audio beside it. Restore that, or remove this.")

    def recording(name: str) -> Recording:
        duration, labels = audio_seconds(audio[name]), found[name].labels
        transcript = read_label_file(labels) if labels else None
        names = sorted({segment.speaker for segment in transcript or ()}, key=natural_order)
        speakers = tuple(Speaker(name, Span(0, duration)) for name in names)
        return Recording(name, duration, (AudioPiece(str(audio[name])),), speakers, transcript)

    return [recording(name) for name in progress(audio, f"Reading {folder}")]


def read_labels(folder: Path) -> dict[str, Transcript]:
    """Each recording's transcript. The audio need not be there."""
    found = find_files(folder)
    labels = {name: files.labels for name, files in found.items() if files.labels}
    if not labels:
        raise InputError(
            f"{folder} holds no label file. Give a labelled split's folder, the one that has "
            "data/<variety>/<name>.txt."
        )
    if unlabelled := [files.audio for files in found.values() if not files.labels]:
        raise InputError(f"{some_of(unlabelled)} has no .txt beside it. Add it, or move the audio.")
    return {name: read_label_file(path) for name, path in labels.items()}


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
            name = id_from(variety, parts)
        if name in by_id:
            raise InputError(f"Two recordings in {folder} would be called {name}. Rename one.")
        by_id[name] = files
    return by_id


def _walk(folder: Path, above: tuple[Path, ...]) -> Iterator[tuple[Path, Files]]:
    """Each recording's path without a suffix, and its files. Links are followed."""
    if (real := folder.resolve()) in above:
        return
    audio: dict[str, Path] = {}
    labels: dict[str, Path] = {}
    for path in visible(folder):
        suffix = path.suffix.lower()
        if suffix in (*AUDIO_SUFFIXES, ".txt"):
            kind = labels if suffix == ".txt" else audio
            if (twin := kind.setdefault(path.stem, path)) != path:
                raise InputError(f"{twin} and {path.name} are one recording. Keep only one.")
        elif path.is_dir():
            yield from _walk(path, (*above, real))
    for stem in audio | labels:
        if stem in audio or not NOT_LABELS.match(stem):
            yield folder / stem, Files(audio.get(stem), labels.get(stem))
