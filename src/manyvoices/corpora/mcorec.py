"""MCoRec (CHiME-9): `<split>/session_<n>/` folders, seen from the central camera."""

import logging
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from manyvoices.core.clock import FRAME_RATE
from manyvoices.core.errors import InputError
from manyvoices.core.files import inside
from manyvoices.core.limits import MAX_SECONDS, SLACK_SECONDS
from manyvoices.core.types import AudioPiece, Recording, Span, Speaker, Track
from manyvoices.corpora.reading import attempt, gathered, within_limits
from manyvoices.formats.json_files import read_foreign_json
from manyvoices.formats.mcorec import read_answers
from manyvoices.formats.names import as_stored, composed, file_name, subfolders

log = logging.getLogger(__name__)

METADATA = "metadata.json"
LABELS = "labels"


@dataclass(frozen=True)
class Crop:
    crop_metadata: str
    lip: str
    asd: str | None = None


@dataclass(frozen=True)
class View:
    video: str
    uem: Span
    crops: list[Crop]


@dataclass(frozen=True)
class Views:
    central: View


@dataclass(frozen=True)
class CropFrames:
    frame_start: int
    frame_end: int


def read(folder: Path) -> list[Recording]:
    return read_each(folder, read_recording)


def read_split_labels(folder: Path) -> list[Recording]:
    return read_each(folder, read_labels)


def read_each(folder: Path, read: Callable[[Path], Recording]) -> list[Recording]:
    return gathered(attempt(recording_id(one), read, one) for one in recording_folders(folder))


def metadata_of(folder: Path) -> Path:
    return as_stored(folder / METADATA)


def recording_folders(folder: Path) -> list[Path]:
    """The recordings of a split, or `folder` itself if it is one."""
    if metadata_of(folder).is_file():
        return [folder]
    folders = [
        entry
        for entry in subfolders(folder)
        if metadata_of(entry).is_file() or entry.name.startswith("session_")
    ]
    if not folders:
        raise InputError(
            f"{folder} holds no MCoRec recording. Give a split's folder, the one that has "
            f"session_<n>/{METADATA}."
        )
    return folders


def recording_id(folder: Path) -> str:
    return composed(folder.name if folder.name not in ("", "..") else folder.resolve().name)


def spare_labels(targets: Iterable[Path], recordings: Iterable[Path]) -> None:
    """Answers have the file names of labels, so refuse to write them in any recording's labels,
    or in the place to which the labels of one of `recordings` are linked."""
    linked = {file.resolve().parent for one in recordings for file in (one / LABELS).glob("*")}
    for target in targets:
        if target.resolve() in linked or any(
            path.name.lower() == LABELS and metadata_of(path.parent).is_file()
            for path in (target.absolute(), target.resolve())
        ):
            raise InputError(
                f"{target} is where a recording keeps its own labels. Give an --out outside the "
                "corpus."
            )


def read_labels(folder: Path) -> Recording:
    """Speakers, scored spans and, if the recording has them, labels. No media is opened."""
    return _labelled(folder, _read_views(folder))


def read_recording(folder: Path, *, labels: bool = True) -> Recording:
    from manyvoices.media.decode import duration_of  # scoring reads labels without any codec

    views = _read_views(folder)
    recording = _labelled(folder, views) if labels else _unlabelled(folder, views)
    speakers = tuple(
        replace(speaker, tracks=tuple(read_track(folder, c) for c in views[speaker.name].crops))
        for speaker in recording.speakers
    )
    central = _named(folder, views[speakers[0].name].video)
    if os.path.lexists(central):
        duration = duration_of(central, "audio")
        if recording.duration > duration + SLACK_SECONDS:
            log.warning(
                "%s: a uem ends at %.1f s, but %s has only %.1f s of sound",
                *(metadata_of(folder), recording.duration, central.name, duration),
            )
        audio = (AudioPiece(str(central)),)
        whole = replace(recording, speakers=speakers, audio=audio, duration=duration)
        return within_limits(whole, central)

    # Every track carries the mixture over its own span, so together they stand in for it.
    tracks = [track for speaker in speakers for track in speaker.tracks]
    if not tracks:
        raise InputError(f"{folder} has no audio: neither {central.name} nor a track. Restore it.")
    return replace(
        recording,
        speakers=speakers,
        audio=tuple(AudioPiece(track.path, track.first / FRAME_RATE) for track in _cover(tracks)),
        duration=max(recording.duration, max(track.stop for track in tracks) / FRAME_RATE),
    )


def _read_views(folder: Path) -> dict[str, View]:
    source = metadata_of(folder)
    views = {name: one.central for name, one in read_foreign_json(source, dict[str, Views]).items()}
    if not views:
        raise InputError(f"{source} names no speaker. Restore the file.")
    for name, view in views.items():
        file_name(name, source)
        if not 0 <= view.uem.start < view.uem.end:
            raise InputError(
                f"{source}: the uem of {name} runs from {view.uem.start} to {view.uem.end} s. "
                "It must start at 0 or later and end after that."
            )
    return views


def _unlabelled(folder: Path, views: dict[str, View]) -> Recording:
    speakers = tuple(Speaker(name, view.uem) for name, view in views.items())
    duration = max(view.uem.end for view in views.values())
    recording = Recording(recording_id(folder), duration, (), speakers)
    return within_limits(recording, metadata_of(folder))


def _labelled(folder: Path, views: dict[str, View]) -> Recording:
    recording = _unlabelled(folder, views)
    if not os.path.lexists(folder / LABELS):
        return recording
    labels = read_answers(folder / LABELS, list(views))
    speakers = tuple(
        replace(speaker, conversation=labels.conversations[speaker.name])
        for speaker in recording.speakers
    )
    return replace(recording, speakers=speakers, transcript=labels.transcript)


def read_track(folder: Path, crop: Crop) -> Track:
    source = _named(folder, crop.crop_metadata)
    frames = read_foreign_json(source, CropFrames)
    if not 0 <= frames.frame_start <= frames.frame_end <= MAX_SECONDS * FRAME_RATE:
        raise InputError(
            f"{source}: the track runs from frame {frames.frame_start} to {frames.frame_end}. It "
            f"must run forwards between 0 and the limit, {MAX_SECONDS * FRAME_RATE}."
        )
    activity = _named(folder, crop.asd) if crop.asd else None
    return Track(
        str(_named(folder, crop.lip)),
        frames.frame_start,
        frames.frame_end,
        str(activity) if activity and activity.is_file() else None,
    )


def _named(folder: Path, relative: str) -> Path:
    return as_stored(inside(folder, relative, folder / METADATA))


def _cover(tracks: list[Track]) -> list[Track]:
    """Leave out the tracks that lie wholly inside earlier ones, which saves decoding them."""
    kept: list[Track] = []
    for track in sorted(tracks, key=lambda track: (track.first, -track.stop)):
        if not kept or track.stop > kept[-1].stop:
            kept.append(track)
    return kept
