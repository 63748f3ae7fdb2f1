"""Three views of when a person speaks, on one coarse clock: cues, scores and lip motion."""

import logging
import math
from dataclasses import replace
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from manyvoices.core.clock import FRAME_RATE
from manyvoices.core.errors import InputError
from manyvoices.core.limits import MAX_SECONDS
from manyvoices.core.types import Recording, Speaker, Transcript
from manyvoices.corpora.activity import read_activity
from manyvoices.media.decode import Frames
from manyvoices.media.timeline import Media
from manyvoices.quality.audit.params import Sense

log = logging.getLogger(__name__)

Signal = NDArray[np.float32]  # (steps,), higher for speech, NaN where the face is not seen

STEP_FRAMES = 5  # about a syllable, and as exact as cue times are
STEP_SECONDS = STEP_FRAMES / FRAME_RATE
SLOWEST_WORD_SECONDS = 0.5  # a cue with more time for each word has pauses in it
SCORE_LIMIT = 5.0  # scores are unbounded, and a few wild ones should not decide
MOUTH_SIZE = 16  # enough to see a mouth open, and it averages sensor noise away
CHUNK_FRAMES = 1500
STILL = 0.3  # grey levels of change that are only codec noise
REST_QUANTILE = 0.1


def steps_in(recording: Recording) -> int:
    return max(math.ceil(_on_clock(recording.duration) / STEP_SECONDS), 1)


def expected_speech(cues: Transcript, steps: int) -> Signal:
    """How likely the cues make it, from 0 to 1, that speech shows on the face in each step."""
    frames = np.zeros(steps * STEP_FRAMES, np.float32)
    for cue in cues:
        first, stop = (round(_on_clock(time) * FRAME_RATE) for time in (cue.start, cue.end))
        if first < stop:
            filled = len(cue.text.split()) * SLOWEST_WORD_SECONDS / (cue.end - cue.start)
            frames[first:stop] = np.maximum(frames[first:stop], min(filled, 1))
    speech: Signal = frames.reshape(steps, STEP_FRAMES).mean(axis=1)
    # A lone "mm-hmm" may not move the lips at all, so runs of under a second count for less.
    for first, stop in np.flatnonzero(np.diff(speech > 0, prepend=0, append=0)).reshape(-1, 2):
        speech[first:stop] *= min(speech[first:stop].sum() * STEP_SECONDS, 1)
    return speech


def observe(sense: Sense, recording: Recording, speaker: Speaker, media: Media) -> Signal:
    """Outside the scored span nothing is transcribed, so the face counts as unseen there."""
    count = steps_in(recording) * STEP_FRAMES
    frames = _scores(speaker, count) if sense == "scores" else _motion(speaker, count, media)
    frames[: round(_on_clock(speaker.scored.start) * FRAME_RATE)] = np.nan
    frames[round(_on_clock(speaker.scored.end) * FRAME_RATE) :] = np.nan
    # The median passes over a jump of the crop. NaN sorts last, so a step needs most of its frames.
    signal = np.sort(frames.reshape(-1, STEP_FRAMES))[:, STEP_FRAMES // 2].copy()
    if sense == "lips" and not np.isnan(signal).all():
        # Relative to the face's own rest, since light and distance scale all of its motion.
        signal = np.log(signal + np.float32(STILL))
        signal -= np.nanquantile(signal, REST_QUANTILE)
    return signal


def _on_clock(seconds: float) -> float:
    """The audit runs before validation, so a time may be anything, even NaN."""
    return min(seconds, MAX_SECONDS) if seconds > 0 else 0.0


def _scores(speaker: Speaker, count: int) -> NDArray[np.float32]:
    frames = np.full(count, np.nan, np.float32)
    for track in speaker.tracks:
        scores = {n: score for n, score in read_activity(track).items() if 0 <= n < count}
        frames[list(scores)] = np.clip(list(scores.values()), -SCORE_LIMIT, SCORE_LIMIT)
    return frames


def _motion(speaker: Speaker, count: int, media: Media) -> NDArray[np.float32]:
    """Track by track, since the step from one crop to the next is no movement of the mouth."""
    frames = np.full(count, np.nan, np.float32)
    for track in speaker.tracks:
        end = min(track.stop, count)
        try:
            for first in range(max(track.first, 0), end - 1, CHUNK_FRAMES):
                stop = min(first + CHUNK_FRAMES + 1, end)
                mouth = media.mouth(replace(speaker, tracks=(track,)), first, stop)
                frames[first + 1 : stop] = change_of_shape(mouth)
        except InputError:
            if Path(track.path).exists():
                raise
            log.warning("%s is missing, so the audit does without its lips", track.path)
    return frames


def change_of_shape(mouth: Frames) -> NDArray[np.float32]:
    """(frames - 1,) mean change in grey level that a shift of the head or of the light leaves
    unexplained: the residual of one Lucas-Kanade step. NaN next to a black frame."""
    if mouth.shape[1] != MOUTH_SIZE:
        size = (MOUTH_SIZE, MOUTH_SIZE)
        mouth = np.array([cv2.resize(m, size, interpolation=cv2.INTER_AREA) for m in mouth])
    pictures = mouth.astype(np.float32)
    change = np.diff(pictures, axis=0).reshape(-1, MOUTH_SIZE**2)
    between = (pictures[1:] + pictures[:-1]) / 2
    causes: list[NDArray[np.float32]] = []
    for picture in (np.ones_like(between), between, *np.gradient(between, axis=(1, 2))):
        cause = picture.reshape(change.shape)
        for earlier in causes:
            cause = _without(cause, earlier)
        causes.append(cause / (np.linalg.norm(cause, axis=1, keepdims=True) + np.float32(1e-3)))
        change = _without(change, causes[-1])
    lit = mouth.max(axis=(1, 2)) > 0
    return np.where(lit[1:] & lit[:-1], np.abs(change).mean(axis=1), np.float32("nan"))


def _without(rows: NDArray[np.float32], units: NDArray[np.float32]) -> NDArray[np.float32]:
    rest: NDArray[np.float32] = rows - np.vecdot(rows, units)[:, None] * units
    return rest
