"""Copies a corpus of whole faces as one of mouths, in the layout that `manifest` reads."""

import logging
import multiprocessing
import shutil
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import torch

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.files import inside, write_json
from manyvoices.core.kept import Kept
from manyvoices.core.types import AudioPiece, Recording, Track
from manyvoices.corpora.dataset import MANIFEST
from manyvoices.corpora.tasks import Task, kept_or_scratch, run_tasks
from manyvoices.formats.manifest import write_manifest
from manyvoices.media.encode import write_flac
from manyvoices.media.mouths import Cropped, crop_video
from manyvoices.media.timeline import recording_audio

log = logging.getLogger(__name__)

REPORT = "faceless.json"
WORTH_PROCESSES = 5  # seconds of media; a frame is many short calls, between which the GIL is held


@dataclass(frozen=True)
class Report:
    frames: int
    faceless: int
    tracks: dict[str, Cropped]  # those with a faceless frame, by their path in the folder


@dataclass(frozen=True)
class Made:
    """A kept file: a track's mouths, or else a recording's sound."""

    file: str
    size: int
    cropped: Cropped | None

    def is_intact(self, folder: Path) -> bool:
        file = folder / self.file
        return file.is_file() and file.stat().st_size == self.size


def crop_corpus(
    folder: Path, recordings: Sequence[Recording], source: Path, kept: Kept[Made] | None = None
) -> None:
    """Sound is copied too, so that `folder` changes whenever anything in the corpus does."""
    copies = [_planned(recording, source) for recording in recordings]
    pairs = list(zip(recordings, copies, strict=True))
    tasks = dict(task for pair in pairs for task in _tasks(*pair))
    tracks = {}
    with kept_or_scratch(kept, Made) as kept:
        work = partial(_make, kept.folder)
        run_tasks(kept, list(tasks.values()), work, f"Cropping {source}", WORTH_PROCESSES)
        for path, task in tasks.items():
            made = kept[task.key]
            _copy(kept.folder / made.file, folder / path)
            if made.cropped:
                tracks[path] = made.cropped

    report = _report(tracks)
    if report.faceless == report.frames:
        raise InputError(
            f"No video of {source} shows a face. If they show only mouths, they need no "
            "cropping: name the corpus under `datasets` instead."
        )
    for old, new in (both for a, b in pairs for both in zip(a.tracks, b.tracks, strict=True)):
        if old.activity_path and new.activity_path:
            _copy(Path(old.activity_path), folder / new.activity_path)
    write_manifest(folder / MANIFEST, copies)
    write_json(folder / REPORT, report)
    if report.faceless:
        log.warning(
            "%s: %d of %d frames show no face and are black, most in %s. %s has every count.",
            *(source, report.faceless, report.frames, some_of(report.tracks, 3), REPORT),
        )


def _planned(recording: Recording, source: Path) -> Recording:
    """`recording` with the paths that its files will have, relative to the new folder."""

    def named(name: str) -> str:
        return inside(Path(), f"{recording.id}/{name}", source).as_posix()

    def moved(track: Track, stem: str) -> Track:
        activity = track.activity_path and named(f"{stem}_asd.json")
        return replace(track, path=named(f"{stem}.mp4"), activity_path=activity)

    speakers = tuple(
        replace(one, tracks=tuple(moved(t, f"{one.name}_{n:02}") for n, t in enumerate(one.tracks)))
        for one in recording.speakers
    )
    audio = (AudioPiece(named("audio.flac")),) if recording.audio else ()
    return replace(recording, speakers=speakers, audio=audio)


def _tasks(old: Recording, new: Recording) -> Iterator[tuple[str, Task[Track | Recording]]]:
    """Each file to make, by its new path. A meeting's tracks take too long to be one task."""
    for track, copy in zip(old.tracks, new.tracks, strict=True):
        yield copy.path, Task.of(old, track, [track.path], None)
    for piece in new.audio:
        sound = Recording(old.id, old.duration, old.audio, ())
        yield piece.path, Task.of(old, sound, [one.path for one in old.audio], None)


def _make(folder: Path, task: Task[Track | Recording]) -> Made:
    if multiprocessing.parent_process():
        torch.set_num_threads(1)  # each core has a process
    subject, cropped = task.subject, None
    if isinstance(subject, Track):
        file = folder / f"{task.key}.mp4"
        cropped = crop_video(subject.path, file, max(subject.stop - subject.first, 0))
    else:
        file = folder / f"{task.key}.flac"
        write_flac(file, recording_audio(subject))
    return Made(file.name, file.stat().st_size, cropped)


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


def _report(tracks: dict[str, Cropped]) -> Report:
    gapped = [(path, one) for path, one in tracks.items() if one.faceless]
    return Report(
        sum(one.frames for one in tracks.values()),
        sum(one.faceless for one in tracks.values()),
        dict(sorted(gapped, key=lambda item: -item[1].faceless)),
    )
