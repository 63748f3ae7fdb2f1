"""MCoRec's ego view: mouths filmed by each speaker's phone, with the central sound and labels.

A recording keeps the id that it has in the central view, so that a known bad label is found in
both. Ids need only be distinct within a dataset, and each view is a dataset of its own.
"""

import logging
import math
from dataclasses import dataclass, replace
from pathlib import Path

from manyvoices.core.clock import FRAME_RATE
from manyvoices.core.errors import InputError, some_of
from manyvoices.core.types import Recording, Track
from manyvoices.corpora.mcorec import (
    View,
    metadata_of,
    read_recording,
    read_track,
    recording_folders,
    recording_id,
)
from manyvoices.corpora.reading import Fault, attempt, gathered
from manyvoices.formats.json_files import read_foreign_json
from manyvoices.media.address import Address

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Views:
    ego: View | None = None


def read(folder: Path) -> list[Recording]:
    recordings: list[Recording | Fault] = []
    unseen = []
    for own in recording_folders(folder):
        if isinstance(recording := attempt(recording_id(own), _read_recording, own), Fault):
            recordings.append(recording)
            continue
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
    return gathered(recordings)


def _read_recording(folder: Path) -> Recording:
    recording = read_recording(folder)
    views = read_foreign_json(metadata_of(folder), dict[str, Views])
    speakers = []
    for speaker in recording.speakers:
        tracks: list[Track | None] = []
        if ego := views[speaker.name].ego:
            if not math.isfinite(ego.uem.start):
                raise InputError(
                    f"{metadata_of(folder)}: the ego uem of {speaker.name} starts at "
                    f"{ego.uem.start}. Give it in seconds."
                )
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
