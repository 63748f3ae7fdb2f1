"""Copies a corpus of whole faces as one of mouths, in the layout that `manifest` reads."""

import logging
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from joblib import Parallel, delayed, parallel_config

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.files import inside, write_json
from manyvoices.core.progress import cores, in_threads, progress
from manyvoices.core.types import AudioPiece, Recording, Track
from manyvoices.corpora.dataset import MANIFEST
from manyvoices.formats.manifest import write_manifest
from manyvoices.media.encode import write_flac
from manyvoices.media.mouths import Cropped, crop_video
from manyvoices.media.timeline import recording_audio

log = logging.getLogger(__name__)

REPORT = "faceless.json"


@dataclass(frozen=True)
class Report:
    frames: int
    faceless: int
    tracks: dict[str, Cropped]  # those with a faceless frame, by their path in the folder


def crop_corpus(folder: Path, recordings: Sequence[Recording], source: Path) -> None:
    """Sound is copied too, so that `folder` changes whenever anything in the corpus does."""
    if twice := [id_ for id_, count in Counter(r.id for r in recordings).items() if count > 1]:
        raise InputError(f"{source} has two recordings named {some_of(twice)}. Rename one.")
    copies = [_planned(recording, source) for recording in recordings]
    pairs = list(zip(recordings, copies, strict=True))
    tracks = [both for old, new in pairs for both in zip(old.tracks, new.tracks, strict=True)]

    report = _crop_tracks(folder, tracks, f"Cropping {source}")
    if report.faceless == report.frames:
        raise InputError(
            f"No video of {source} shows a face. If they show only mouths, they need no "
            "cropping: name the corpus under `datasets` instead."
        )
    for _ in in_threads(lambda pair: _copy_rest(folder, *pair), pairs, f"Sound of {source}"):
        pass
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


def _crop_tracks(folder: Path, tracks: Sequence[tuple[Track, Track]], label: str) -> Report:
    # Processes, since a frame's work is many short calls, between which a thread holds the GIL.
    with parallel_config("loky", inner_max_num_threads=1):
        results = Parallel(max(min(cores(), len(tracks)), 1), return_as="generator")(
            delayed(crop_video)(old.path, folder / new.path, max(old.stop - old.first, 0))
            for old, new in tracks
        )
        done: list[Cropped] = list(progress(results, label, len(tracks)))
    gapped = [(new.path, one) for (_, new), one in zip(tracks, done, strict=True) if one.faceless]
    return Report(
        sum(one.frames for one in done),
        sum(one.faceless for one in done),
        dict(sorted(gapped, key=lambda item: -item[1].faceless)),
    )


def _copy_rest(folder: Path, old: Recording, new: Recording) -> None:
    if new.audio:
        write_flac(folder / new.audio[0].path, recording_audio(old))
    for original, copy in zip(old.tracks, new.tracks, strict=True):
        if original.activity_path and copy.activity_path:
            shutil.copyfile(original.activity_path, folder / copy.activity_path)
