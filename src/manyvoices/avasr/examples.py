"""Training examples: a stretch of sound, one person's mouth, and what that person says in it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

import numpy as np
from numpy.random import Generator

from manyvoices.core.clock import FRAME_RATE, frame_at, frames_until, nearest_frame
from manyvoices.core.types import Recording, Speaker, Transcript
from manyvoices.media.decode import Frames, Samples
from manyvoices.media.timeline import Media
from manyvoices.simulation.mixtures import EMPTY, SILENT_SEAT, Recipes, mix, seat_mouth
from manyvoices.simulation.overlays import SHORTEST_FRAMES, overlay
from manyvoices.simulation.sets import TrainingSet


@dataclass(frozen=True)
class Example:
    """Media is read on demand, since a model may do without either sense."""

    frames: int
    text: str
    audio: Callable[[], Samples]
    mouth: Callable[[], Frames]


class Examples(Protocol):
    seconds: Sequence[float]  # each example's usual length

    def draw(self, index: int, rng: Generator) -> Example: ...

    def name(self, index: int) -> str: ...


class Windows:
    """Each speaker of each recording: whole if short enough, or else in random windows, about as
    many in an epoch as would cover the recording."""

    def __init__(self, recordings: Sequence[tuple[Recording, Media]], seconds: float) -> None:
        self.window = frames_until(seconds)
        self.items: list[tuple[Recording, Speaker, Media]] = []
        lengths = []
        for recording, media in recordings:
            for speaker in recording.speakers:
                length = speaker.scored.end - speaker.scored.start
                repeats = max(round(length / seconds), 1)
                self.items += [(recording, speaker, media)] * repeats
                lengths += [min(length, seconds)] * repeats
        self.seconds: Sequence[float] = lengths

    def draw(self, index: int, rng: Generator) -> Example:
        recording, speaker, media = self.items[index]
        labelled = frame_at(speaker.scored.start), frames_until(speaker.scored.end)
        first, stop, text = draw_window(recording.said_by(speaker.name), labelled, self.window, rng)
        return Example(
            stop - first,
            text,
            partial(media.audio, recording, first, stop),
            partial(media.mouth, speaker, first, stop),
        )

    def name(self, index: int) -> str:
        recording, speaker, _ = self.items[index]
        return f"{recording.id} ({speaker.name})"


def draw_window(
    cues: Transcript, labelled: tuple[int, int], length: int, rng: Generator
) -> tuple[int, int, str]:
    """A random run of at most `length` frames within `labelled`, and its text.

    It never cuts a cue: speech that is seen and heard but not in the label would teach deletions.
    Only a cue that is longer than `length`, or reaches outside `labelled`, makes it overstep them.
    Cues that overlap count as one; their edges go to the nearest frame, so touching ones do not.
    """
    extents = sorted(
        (begin := nearest_frame(cue.start), max(nearest_frame(cue.end), begin + 1), order)
        for order, cue in enumerate(cues)
    )
    # Drawn by its middle, so that the two ends of a recording are not seen less than the rest.
    latest = max(labelled[1] - length, labelled[0])
    first = min(max(int(rng.integers(*labelled)) - length // 2, labelled[0]), latest)
    if first == latest > labelled[0]:  # moving this window back would hide the last cue for good
        for begin, end, _ in extents:
            if begin < first < end < labelled[1]:
                first = end
    for begin, end, _ in reversed(extents):
        if begin < first < end:
            first = begin
    limit = stop = min(first + length, labelled[1])
    for begin, end, _ in reversed(extents):
        if begin < stop < end:
            stop = begin
    if stop <= first:
        stop = limit
        for begin, end, _ in extents:
            if begin < stop < end:
                stop = end
    text = " ".join(cues[order].text for begin, _, order in extents if first <= begin < stop)
    return first, stop, text


class Phrases:
    """A random run of each clip's words, cut out at their times; a clip without times is whole.

    Clips that all start with silence and follow one pattern tempt a new model to recite the pattern
    at the clip's edge, and it may never find the words. Phrases leave it no such pattern.
    """

    MARGIN_FRAMES = 8  # the most that is kept before a clip's first word and after its last

    def __init__(self, clips: Sequence[tuple[Recording, Media]], words: tuple[int, int]) -> None:
        self.clips, self.words = clips, (min(words), max(words))
        self.seconds: Sequence[float] = [
            (clip.words[-1].end - clip.words[0].start) * min(sum(words) / 2 / len(clip.words), 1)
            if clip.words
            else clip.duration
            for clip, _ in clips
        ]

    def draw(self, index: int, rng: Generator) -> Example:
        clip, media = self.clips[index]
        first, stop, said = 0, clip.frames, clip.transcript or ()
        if clip.words:
            count = min(int(rng.integers(*self.words, endpoint=True)), len(clip.words))
            start = int(rng.integers(len(clip.words) - count + 1))
            said = clip.words[start : start + count]
            before, after = rng.integers(self.MARGIN_FRAMES + 1, size=2).tolist()
            first = max(frame_at(said[0].start) - before * (start == 0), 0)
            stop = frames_until(said[-1].end) + after * (said[-1] is clip.words[-1])
            stop = max(min(stop, clip.frames), first + 1)
        return Example(
            stop - first,
            " ".join(segment.text for segment in said),
            partial(media.audio, clip, first, stop),
            partial(media.mouth, clip.speakers[0], first, stop),
        )

    def name(self, index: int) -> str:
        return self.clips[index][0].id


class Mixtures:
    """Every talker of every mixture, and its silent face if it has one."""

    def __init__(
        self, clips: Sequence[tuple[Recording, Media]], recipes: Recipes, *, stagger: bool = False
    ) -> None:
        self.clips, self.recipes, self.stagger = clips, recipes, stagger
        self.seats = np.argwhere(recipes["clip"] != EMPTY)
        self.seconds: Sequence[float] = (recipes["frames"][self.seats[:, 0]] / FRAME_RATE).tolist()

    def draw(self, index: int, rng: Generator) -> Example:
        row, seat = self.seats[index]
        recipe = self.recipes[row]
        clip, media = self.clips[recipe["clip"][seat]]
        turns = rng.random(SILENT_SEAT) * (np.arange(SILENT_SEAT) != seat) * self.stagger
        said = () if seat == SILENT_SEAT else clip.transcript or ()
        return Example(
            int(recipe["frames"]),
            " ".join(segment.text for segment in said),
            partial(mix, recipe, self.clips, turns.tolist()),
            partial(seat_mouth, recipe, seat, clip, media),
        )

    def name(self, index: int) -> str:
        row, seat = self.seats[index]
        return f"mixture {row} ({self.clips[self.recipes[row]['clip'][seat]][0].id})"


class Overlays:
    """Every person with a face in every meeting of every overlay, in random windows, about as many
    in an epoch as would cover the overlay."""

    def __init__(
        self, meetings: Sequence[tuple[Recording, Media]], recipes: Recipes, seconds: float
    ) -> None:
        self.meetings, self.recipes, self.window = meetings, recipes, frames_until(seconds)
        # The recipe's row, the layer, the person, and their frames on their own meeting's clock.
        self.items: list[tuple[int, int, Speaker, tuple[int, int]]] = []
        lengths = []
        for row, layer in np.argwhere(recipes["meeting"] != EMPTY).tolist():
            recipe = recipes[row]
            offset = int(recipe["first"][layer])
            for speaker in meetings[recipe["meeting"][layer]][0].speakers:
                first = max(offset, frame_at(speaker.scored.start))
                stop = min(offset + int(recipe["frames"]), frames_until(speaker.scored.end))
                if speaker.tracks and stop - first >= SHORTEST_FRAMES:
                    repeats = max(round((stop - first) / self.window), 1)
                    self.items += [(row, layer, speaker, (first, stop))] * repeats
                    lengths += [min(stop - first, self.window) / FRAME_RATE] * repeats
        self.seconds: Sequence[float] = lengths

    def draw(self, index: int, rng: Generator) -> Example:
        row, layer, speaker, labelled = self.items[index]
        recipe = self.recipes[row]
        meeting, media = self.meetings[recipe["meeting"][layer]]
        first, stop, text = draw_window(meeting.said_by(speaker.name), labelled, self.window, rng)
        offset = int(recipe["first"][layer])
        return Example(
            stop - first,
            text,
            partial(overlay, recipe, self.meetings, first - offset, stop - offset),
            partial(media.mouth, speaker, first, stop),
        )

    def name(self, index: int) -> str:
        row, layer, speaker, _ = self.items[index]
        meeting, _ = self.meetings[self.recipes[row]["meeting"][layer]]
        return f"overlay {row} ({meeting.id}, {speaker.name})"


def examples_of(training_set: TrainingSet) -> list[Examples]:
    parts: list[Examples] = []
    for name, part in training_set.params.parts.items():
        recordings = training_set.recordings(name)
        if part.mixtures:
            parts.append(
                Mixtures(recordings, training_set.recipes(name), stagger=part.mixtures.stagger)
            )
        elif part.phrase_words:
            parts.append(Phrases(recordings, part.phrase_words))
        elif part.overlays:
            parts.append(Overlays(recordings, training_set.recipes(name), part.window_seconds))
        else:
            parts.append(Windows(recordings, part.window_seconds))
    return parts
