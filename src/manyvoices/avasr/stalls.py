"""Stretches in which a mouth moves as in speech but no word came out.

A transducer can fall into predicting blanks for a long time; a fresh start usually frees it.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from manyvoices.avasr.stretches import Stretch
from manyvoices.core.clock import FRAME_RATE, frame_at, frames_until
from manyvoices.core.types import Transcript
from manyvoices.media.decode import Frames

LIKE_SPEECH = 0.75  # of the speaker's usual motion during their words
LEAST_MOTION = 1.0  # grey levels a frame; the measure for someone with no word at all


def mouth_motion(frames: Frames) -> NDArray[np.float32]:
    """Each frame's mean change from the one before; none into or out of a tracking gap."""
    stride = max(frames.shape[1] // 24, 1)
    coarse = frames[:, ::stride, ::stride].astype(np.int16)
    change = np.abs(np.diff(coarse, axis=0, prepend=coarse[:1])).mean((1, 2), dtype=np.float32)
    seen = coarse.any(axis=(1, 2))
    return np.where(seen & np.roll(seen, 1), change, np.float32(0))


def stalls(
    stretch: Stretch, words: Transcript, motion: NDArray[np.float32], seconds: float
) -> Iterator[Stretch]:
    """Each run of `seconds` of speech-like motion between `words`, with a second to either side.

    `motion` has a value for each frame of the recording.
    """
    spoken = [(frame_at(word.start), frames_until(word.end)) for word in words]
    usual = [motion[first:stop].mean() for first, stop in spoken if first < stop]
    threshold = max(LIKE_SPEECH * float(np.median(usual)), 1e-3) if usual else LEAST_MOTION
    firsts = [stretch.first, *(stop for _, stop in spoken)]
    stops = [*(first for first, _ in spoken), stretch.stop]
    for first, stop in zip(firsts, stops, strict=True):
        whole_seconds = max(stop - first, 0) // FRAME_RATE
        by_second = motion[first : first + whole_seconds * FRAME_RATE].reshape(-1, FRAME_RATE)
        moving = by_second.mean(axis=1) > threshold
        edges = np.flatnonzero(np.diff(moving, prepend=False, append=False)).reshape(-1, 2)
        done = first
        for begin, end in (first + FRAME_RATE * edges).tolist():
            if end - begin >= seconds * FRAME_RATE:
                start, done = max(begin - FRAME_RATE, done), min(end + FRAME_RATE, stop)
                yield Stretch(stretch.speaker, start, done)
