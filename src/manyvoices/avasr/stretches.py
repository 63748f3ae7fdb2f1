"""Which parts of a recording are decoded in one go."""

from dataclasses import dataclass

from manyvoices.core.clock import frame_at, frames_until
from manyvoices.core.errors import InputError
from manyvoices.core.types import Recording, Speaker
from manyvoices.corpora.activity import active_runs, read_activity

LONGEST_SEGMENT = 375  # frames, as in the challenge's baseline


@dataclass(frozen=True)
class Stretch:
    speaker: Speaker
    first: int
    stop: int


def stretches(recording: Recording, mode: str) -> list[Stretch]:
    """Runs of frames inside each speaker's scored span. One speaker's runs never overlap."""
    found = []
    for speaker in recording.speakers:
        done, end = frame_at(speaker.scored.start), frames_until(speaker.scored.end)
        for first, stop in sorted(_runs(speaker, mode)) if mode != "whole" else [(done, end)]:
            if max(first, done) < min(stop, end):
                found.append(Stretch(speaker, max(first, done), min(stop, end)))
                done = stop
    return found


def _runs(speaker: Speaker, mode: str) -> list[tuple[int, int]]:
    if mode == "per-track":
        return [(track.first, track.stop) for track in speaker.tracks]
    if bare := [track.path for track in speaker.tracks if not track.activity_path]:
        raise InputError(f"{bare[0]} has no active-speaker scores. Decode in another mode.")
    return [
        (first, last + 1)
        for track in speaker.tracks
        for first, last in active_runs(read_activity(track), LONGEST_SEGMENT)
    ]
