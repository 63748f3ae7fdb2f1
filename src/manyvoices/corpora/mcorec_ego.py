"""MCoRec's ego view: mouths filmed by each speaker's phone, with the central sound and labels.

A recording keeps the id that it has in the central view, so that a known bad label is found in
both. Ids need only be distinct within a dataset, and each view is a dataset of its own.
"""

import logging
from dataclasses import dataclass, replace
from pathlib import Path

from manyvoices.core.clock import FRAME_RATE
from manyvoices.core.errors import InputError, some_of
from manyvoices.core.files import read_json
from manyvoices.core.types import Recording, Track
from manyvoices.corpora.mcorec import METADATA, View, read_recording, read_track, recording_folders
from manyvoices.media.address import Address

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Views:
    ego: View | None = None


def read(folder: Path) -> list[Recording]:
    recordings, unseen = [], []
    for recording in map(_read_recording, recording_folders(folder)):
        unseen += [f"{recording.id} {one.name}" for one in recording.speakers if not one.tracks]
        if seen := {one.name: one for one in recording.speakers if one.tracks}:
            cues = recording.transcript
            cues = cues and tuple(cue for cue in cues if cue.speaker in seen)
            recordings.append(replace(recording, speakers=tuple(seen.values()), transcript=cues))
    if not recordings:
        raise InputError(
            f"{folder} has no ego view; only MCoRec's train split does. Use the reader mcorec."
        )
    if unseen:
        log.warning("Left out %d speakers who have no ego track: %s", len(unseen), some_of(unseen))
    return recordings


def _read_recording(folder: Path) -> Recording:
    recording = read_recording(folder)
    views = read_json(folder / METADATA, dict[str, Views])
    speakers = []
    for speaker in recording.speakers:
        tracks: list[Track | None] = []
        if ego := views[speaker.name].ego:
            # Both UEMs open at the same whistle.
            shift = round((speaker.scored.start - ego.uem.start) * FRAME_RATE)
            tracks = [_moved(read_track(folder, c), shift, recording.frames) for c in ego.crops]
        speakers.append(replace(speaker, tracks=tuple(filter(None, tracks))))
    return replace(recording, speakers=tuple(speakers))


def _moved(track: Track, shift: int, frames: int) -> Track | None:
    """What remains of `track` on a timeline of `frames`. Its active-speaker scores are not passed
    on, since they count frames on the phone's clock."""
    start, end = track.first + shift, track.stop + shift
    first, stop = max(start, 0), min(end, frames)
    if first >= stop:
        return None
    cut = None if (first, stop) == (start, end) else range(first - start, stop - start)
    return Track(str(Address(Path(track.path), frames=cut)), first, stop)
