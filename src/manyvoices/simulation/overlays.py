"""Cocktail parties of meetings laid over each other, stored as recipes and mixed when needed."""

from collections.abc import Sequence
from functools import cache
from typing import Annotated, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from pydantic import Field, model_validator

from manyvoices.core.clock import FRAME_RATE, SAMPLES_PER_FRAME, frame_at, frames_until
from manyvoices.core.errors import InputError, some_of
from manyvoices.core.params import Params
from manyvoices.core.types import Recording
from manyvoices.media.decode import Samples
from manyvoices.media.timeline import Media
from manyvoices.simulation.mixtures import EMPTY, MAX_REDRAWS, Recipes
from manyvoices.simulation.room import SPEECH_LEVEL, amplitude

MAX_MEETINGS = 4
SHORTEST_FRAMES = FRAME_RATE  # less than this is not worth an overlay or an example

# One row an overlay. For each layer: the meeting's index or EMPTY, the meeting's frame at which
# the overlay starts, and the factor on its samples.
OVERLAY = np.dtype(
    [
        ("frames", "<i4"),
        ("meeting", "<i4", MAX_MEETINGS),
        ("first", "<i4", MAX_MEETINGS),
        ("gain", "<f4", MAX_MEETINGS),
    ]
)
Layers = Annotated[int, Field(ge=2, le=MAX_MEETINGS)]


class OverlayParams(Params):
    hours: float = Field(ge=0.001, allow_inf_nan=False)  # of all overlays together
    meetings: tuple[Layers, Layers]  # the fewest and the most in one overlay
    seconds: float = Field(ge=1, allow_inf_nan=False)  # of one overlay, if its meetings last
    level_spread_db: float = Field(ge=0, allow_inf_nan=False)

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.meetings[0] > self.meetings[1]:
            raise ValueError("meetings takes the fewest first, then the most")
        return self


def draw_overlays(
    meetings: Sequence[tuple[Recording, Media]], params: OverlayParams, rng: Generator
) -> Recipes:
    """Meetings are drawn in proportion to their length, so that all minutes are about as likely."""
    recordings = [recording for recording, _ in meetings]
    _require_usable(recordings)
    people = [{speaker.name for speaker in recording.speakers} for recording in recordings]
    firsts, stops = np.array([_labelled(recording) for recording in recordings]).T
    lengths = stops - firsts
    level = cache(lambda index: speech_level(*meetings[index]))
    fewest, most = params.meetings
    _draw_strangers(people, lengths, most, rng)  # fail for every seed, not only for some

    rows = []
    left = frame_at(params.hours * 3600)
    while left >= SHORTEST_FRAMES:
        count = int(rng.integers(fewest, most + 1))
        chosen = _draw_strangers(people, lengths, count, rng)
        frames = min(frames_until(params.seconds), lengths[chosen].min(), left)
        row = np.zeros(1, OVERLAY)
        row["frames"], row["meeting"] = frames, EMPTY
        row["meeting"][:, :count] = chosen
        row["first"][:, :count] = rng.integers(firsts[chosen], stops[chosen] - frames + 1)
        row["gain"][:, :count] = [
            SPEECH_LEVEL / level(index) * amplitude(rng.uniform(-0.5, 0.5) * params.level_spread_db)
            for index in chosen
        ]
        rows.append(row)
        left -= frames
    return np.concatenate(rows)


def speech_level(meeting: Recording, media: Media) -> float:
    """The RMS over all of a meeting's cues. A level taken from each window would turn a quiet
    stretch's room noise up to the loudness of speech."""
    spoken = np.zeros(meeting.frames, bool)
    for cue in meeting.transcript or ():
        spoken[frame_at(cue.start) : frames_until(cue.end)] = True
    frames = media.audio(meeting, 0, meeting.frames).reshape(-1, SAMPLES_PER_FRAME)
    energy = np.einsum("fs,fs->f", frames, frames)[spoken].astype(float)
    if not energy.any():
        raise InputError(f"Meeting {meeting.id} is silent where it has words. Restore its audio.")
    return float(np.sqrt(energy.mean() / SAMPLES_PER_FRAME))


def overlay(
    recipe: np.void, meetings: Sequence[tuple[Recording, Media]], first: int, stop: int
) -> Samples:
    """Frames `first` to `stop` on the overlay's clock. They may reach past its ends, where each
    meeting goes on for as long as it lasts."""
    mixture = np.zeros((stop - first) * SAMPLES_PER_FRAME, np.float32)
    for layer in np.flatnonzero(recipe["meeting"] != EMPTY):
        meeting, media = meetings[recipe["meeting"][layer]]
        offset = int(recipe["first"][layer])
        begin, end = max(first + offset, 0), stop + offset
        if begin < end:
            samples = media.audio(meeting, begin, end)
            mixture[-len(samples) :] += recipe["gain"][layer] * samples
    return mixture


def _labelled(meeting: Recording) -> tuple[int, int]:
    spans = [speaker.scored for speaker in meeting.speakers]
    return frame_at(min(span.start for span in spans)), frame_at(max(span.end for span in spans))


def _require_usable(meetings: Sequence[Recording]) -> None:
    if unfit := [
        meeting.id
        for meeting in meetings
        if not meeting.transcript or np.diff(_labelled(meeting)) < SHORTEST_FRAMES
    ]:
        raise InputError(
            f"Cannot overlay {some_of(unfit)}: a meeting needs words and must last a second. "
            "Take them out of the dataset."
        )
    if not any(meeting.video_paths for meeting in meetings):
        raise InputError(
            f"Nobody in the {len(meetings)} meetings to overlay has a video, so nobody can be a "
            "target. Download the close-ups; see docs/ami.md."
        )


def _draw_strangers(
    people: Sequence[set[str]], weights: NDArray[np.intp], count: int, rng: Generator
) -> list[int]:
    """`count` meetings with no person in common."""
    best = 0
    for _ in range(MAX_REDRAWS):
        chosen: list[int] = []
        present: set[str] = set()
        for index in np.argsort(rng.exponential(1 / weights)).tolist():  # a weighted shuffle
            if present.isdisjoint(people[index]):
                chosen.append(index)
                present |= people[index]
            if len(chosen) == count:
                return chosen
        best = max(best, len(chosen))
    raise InputError(
        f"Cannot overlay {count} meetings: of the {len(people)} given, no more than {best} were "
        "found that have no person in common. Add meetings of other people, or lower "
        "overlays.meetings."
    )
