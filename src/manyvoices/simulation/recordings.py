"""Whole recordings of conversations that run at once, written in MCoRec's layout."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
from numpy.random import Generator
from pydantic import Field, PositiveInt

from manyvoices.core.clock import FRAME_RATE, SAMPLES_PER_FRAME, frame_at, frames_until
from manyvoices.core.files import write_json
from manyvoices.core.params import Params
from manyvoices.core.types import Hypothesis, Segment, Span
from manyvoices.corpora.mcorec import LABELS, METADATA
from manyvoices.formats.mcorec import write_answers
from manyvoices.media.decode import Samples
from manyvoices.media.encode import write_video
from manyvoices.simulation.conversations import Talker, Turn, converse
from manyvoices.simulation.mixtures import Range
from manyvoices.simulation.room import at_level, room_noise

CENTRAL_VIDEO = "central_video.mp4"
BLANK_PICTURE = (16, 16)  # only the central video's sound is ever used
GAP_FRAMES = (5, 20)
SCORE_SPEAKING, SCORE_QUIET, SCORE_NOISE = 2.0, -2.0, 0.7  # on the scale of Light-ASD

Sizes = Annotated[list[PositiveInt], Field(min_length=1)]  # of one recording's conversations


class RecordingParams(Params):
    counts: dict[str, PositiveInt]  # recordings in each split; `eval` gets no labels
    seconds: float = Field(ge=10)
    groups: list[Sizes] = Field(min_length=1)  # used in rotation
    level_spread_db: float = Field(ge=0)
    noise_db: Range
    gaps_per_minute: float = Field(ge=0)


@dataclass(frozen=True)
class Participant:
    talker: Talker
    conversation: int
    turns: list[Turn]


def simulate_recording(
    folder: Path,
    conversations: Sequence[Sequence[Talker]],
    params: RecordingParams,
    rng: Generator,
    *,
    labelled: bool,
) -> None:
    frames = frames_until(params.seconds)
    uem = Span(round(rng.uniform(0.3, 1), 4), round(params.seconds - rng.uniform(0.2, 0.5), 4))
    seated = [
        Participant(talker, conversation, turns)
        for conversation, talkers in enumerate(conversations)
        for talker, turns in zip(talkers, converse(talkers, uem, rng), strict=True)
    ]
    people = {f"spk_{k}": seated[seat] for k, seat in enumerate(rng.permutation(len(seated)))}

    mixture = room_sound(seated, frames, params.level_spread_db, params.noise_db, rng)
    write_video(folder / CENTRAL_VIDEO, np.zeros((frames, *BLANK_PICTURE), np.uint8), mixture)
    metadata = {}
    for name, person in people.items():
        crops = _write_tracks(folder, name, person, mixture, params.gaps_per_minute, rng)
        metadata[name] = {"central": {"video": CENTRAL_VIDEO, "uem": uem, "crops": crops}}
    write_json(folder / METADATA, metadata)

    if labelled:
        cues = tuple(
            Segment(name, turn.speech.start, turn.speech.end, turn.utterance.text)
            for name, person in people.items()
            for turn in person.turns
        )
        groups = {name: person.conversation for name, person in people.items()}
        write_answers(folder / LABELS, Hypothesis(cues, groups))


def room_sound(
    people: list[Participant], frames: int, level_spread_db: float, noise_db: Range, rng: Generator
) -> Samples:
    mixture = room_noise(frames * SAMPLES_PER_FRAME, rng.uniform(*noise_db), rng)
    for person in people:
        level = rng.uniform(-0.5, 0.5) * level_spread_db
        for turn in person.turns:
            heard = slice(turn.first * SAMPLES_PER_FRAME, turn.stop * SAMPLES_PER_FRAME)
            mixture[heard] += at_level(turn.utterance.samples, level)
    return mixture


def _tracked(frames: int, gaps_per_minute: float, rng: Generator) -> list[tuple[int, int]]:
    """The runs of frames in which the tracker holds the face."""
    seen = np.ones(frames, bool)
    for _ in range(rng.poisson(gaps_per_minute * frames / FRAME_RATE / 60)):
        lost = rng.integers(frames)
        seen[lost : lost + rng.integers(*GAP_FRAMES)] = False
    edges = np.flatnonzero(np.diff(seen, prepend=False, append=False)).reshape(-1, 2)
    return [(first, stop) for first, stop in edges.tolist() if stop - first >= GAP_FRAMES[0]]


def _write_tracks(
    folder: Path,
    name: str,
    person: Participant,
    mixture: Samples,
    gaps_per_minute: float,
    rng: Generator,
) -> list[dict[str, str]]:
    frames = len(mixture) // SAMPLES_PER_FRAME
    face = person.talker.face(person.turns, frames, rng)
    scores = np.full(frames, SCORE_QUIET)
    for turn in person.turns:
        scores[frame_at(turn.speech.start) : frames_until(turn.speech.end)] = SCORE_SPEAKING
    scores = np.convolve(scores, np.ones(5) / 5, "same") + rng.normal(0, SCORE_NOISE, frames)

    crops = []
    for number, (first, stop) in enumerate(_tracked(frames, gaps_per_minute, rng)):
        stem = f"speakers/{name}/central_crops/track_{number:02}"
        crop = {
            "crop_metadata": f"{stem}.json",
            "lip": f"{stem}_lip.av.mp4",
            "asd": f"{stem}_asd.json",
        }
        sound = mixture[first * SAMPLES_PER_FRAME : stop * SAMPLES_PER_FRAME]
        write_video(folder / crop["lip"], face[first:stop], sound)
        write_json(
            folder / crop["asd"], {n: round(float(scores[n]), 1) for n in range(first, stop)}
        )
        extent = {
            "frame_start": first,
            "frame_end": stop,
            "start_time": first / FRAME_RATE,
            "end_time": stop / FRAME_RATE,
            "duration": (stop - first) / FRAME_RATE,
        }
        write_json(folder / crop["crop_metadata"], extent)
        crops.append(crop)
    return crops
