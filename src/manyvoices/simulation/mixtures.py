"""Fully overlapped mixtures of clips, stored as recipes and mixed when they are needed."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import Annotated, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray
from pydantic import AfterValidator, Field, NonNegativeInt, model_validator

from manyvoices.core.clock import SAMPLES_PER_FRAME
from manyvoices.core.errors import InputError, some_of
from manyvoices.core.params import Params
from manyvoices.core.types import Recording
from manyvoices.media.decode import Frames, Samples
from manyvoices.media.timeline import Media
from manyvoices.simulation.room import at_level

log = logging.getLogger(__name__)

MAX_TALKERS = 4
SILENT_SEAT = MAX_TALKERS  # a face that is seen and not heard
EMPTY = -1
MAX_REDRAWS = 200

# One row a mixture. For each seat: the clip's index or EMPTY, its first frame, and its level.
RECIPE = np.dtype(
    [
        ("frames", "<i4"),
        ("clip", "<i4", MAX_TALKERS + 1),
        ("first", "<i4", MAX_TALKERS + 1),
        ("decibels", "<f4", MAX_TALKERS + 1),
    ]
)
Recipes = NDArray[np.void]
# All that drawing needs of a clip, so that a corpus of millions is never held.
CLIP = np.dtype([("frames", int), ("seconds", float), ("speaks", bool), ("identity", int)])


def _ascending(pair: tuple[float, float]) -> tuple[float, float]:
    if not pair[0] <= pair[1]:
        raise ValueError("give the lower bound first")
    return pair


Range = Annotated[tuple[float, float], AfterValidator(_ascending)]


class MixtureParams(Params):
    counts: dict[Annotated[int, Field(ge=1, le=MAX_TALKERS)], NonNegativeInt]  # by talkers
    clip_seconds: Range
    quieter_db: Range  # how far the others lie below the longest clip
    silent_face_share: float = Field(ge=0, le=1)
    distinct_speakers: bool
    # Rotate the other talkers' sound at random, so that sentences do not all start together.
    stagger: bool = False

    @model_validator(mode="after")
    def _asks_for_some(self) -> Self:
        if not any(self.counts.values()):
            raise ValueError("counts must ask for at least one mixture")
        return self


def draw_recipes(clips: Iterable[Recording], params: MixtureParams, rng: Generator) -> Recipes:
    facts = np.fromiter(_facts(clips, params.distinct_speakers), CLIP)
    frames, speaks, identity = facts["frames"], facts["speaks"], facts["identity"]
    shortest, longest = params.clip_seconds
    fits = (shortest <= facts["seconds"]) & (facts["seconds"] <= longest)
    if not fits.all():
        log.warning(
            "%d of %d clips lie outside clip_seconds and are not mixed", (~fits).sum(), len(fits)
        )
    spoken, silent = np.flatnonzero(fits & speaks), np.flatnonzero(fits & ~speaks)

    batches = [np.zeros(0, RECIPE)]
    for talkers, count in sorted(params.counts.items()):
        chosen = _draw_distinct(spoken, identity, talkers, count, params, rng)
        chosen = np.take_along_axis(chosen, np.argsort(-frames[chosen], 1, kind="stable"), 1)
        recipes = np.zeros(count, RECIPE)
        recipes["frames"] = frames[chosen[:, 0]]
        recipes["clip"] = EMPTY
        recipes["clip"][:, :talkers] = chosen
        recipes["first"][:, :talkers] = rng.integers(frames[chosen[:, :1]] - frames[chosen] + 1)
        recipes["decibels"][:, 1:talkers] = -rng.uniform(*params.quieter_db, (count, talkers - 1))
        watching = rng.random(count) < params.silent_face_share
        faces = silent if len(silent) else spoken
        recipes["clip"][watching, SILENT_SEAT] = rng.choice(faces, watching.sum())
        batches.append(recipes)
    return np.concatenate(batches)


def _facts(clips: Iterable[Recording], by_speaker: bool) -> Iterator[tuple[int, float, bool, int]]:
    identities: dict[str, int] = {}
    crowded = []
    for clip in clips:
        if len(clip.speakers) != 1:
            crowded.append(clip.id)
            continue
        name = clip.speakers[0].name if by_speaker else clip.id
        identity = identities.setdefault(name, len(identities))
        yield clip.frames, clip.duration, bool(clip.transcript), identity
    if crowded:
        raise InputError(
            f"Mixtures are made of one-person clips, and {some_of(crowded)} are not. Use such "
            "recordings as they are, or in overlays."
        )


def _draw_distinct(
    pool: NDArray[np.intp],
    identity: NDArray[np.intp],
    talkers: int,
    count: int,
    params: MixtureParams,
    rng: Generator,
) -> NDArray[np.intp]:
    """(count, talkers) clips from `pool`, no two in a row having the same identity."""
    chosen = np.zeros((count, talkers), np.intp)
    pending = np.arange(count)
    for _ in range(MAX_REDRAWS if len(pool) else 0):
        chosen[pending] = rng.choice(pool, (len(pending), talkers))
        people = np.sort(identity[chosen[pending]], axis=1)
        pending = pending[(people[:, 1:] == people[:, :-1]).any(axis=1)]
        if not len(pending):
            return chosen
    raise InputError(
        f"Cannot mix {talkers} talkers: only {len(pool)} spoken clips last "
        f"{params.clip_seconds[0]} to {params.clip_seconds[1]} s, and too few of them differ in "
        "speaker. Widen clip_seconds, or set distinct_speakers to false."
    )


def mix(
    recipe: np.void,
    clips: Sequence[tuple[Recording, Media]],
    turns: Sequence[float] = (0,) * MAX_TALKERS,
) -> Samples:
    """Each seat's sound is rotated by its share of a full turn."""
    mixture = np.zeros(recipe["frames"] * SAMPLES_PER_FRAME, np.float32)
    for seat in np.flatnonzero(recipe["clip"][:SILENT_SEAT] != EMPTY).tolist():
        clip, media = clips[recipe["clip"][seat]]
        samples = at_level(media.audio(clip, 0, clip.frames), recipe["decibels"][seat])
        start = recipe["first"][seat] * SAMPLES_PER_FRAME
        mixture[start : start + len(samples)] += np.roll(samples, int(turns[seat] * len(samples)))
    return mixture


def seat_mouth(recipe: np.void, seat: int, clip: Recording, media: Media) -> Frames:
    """The mouth of whoever has `seat`, black before and after their clip. A silent face is a clip
    without words or, if the corpus has none, the held first frame of a spoken one."""
    mouth = np.zeros((recipe["frames"], media.frame_size, media.frame_size), np.uint8)
    if seat == SILENT_SEAT and clip.transcript:
        mouth[:] = media.mouth(clip.speakers[0], 0, 1)
    else:
        first, shown = recipe["first"][seat], min(clip.frames, len(mouth))
        mouth[first : first + shown] = media.mouth(clip.speakers[0], 0, shown)
    return mouth
