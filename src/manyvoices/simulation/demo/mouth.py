"""A drawn mouth that moves with the phonemes and hides as much of them as a real one does."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from manyvoices.core.clock import FRAME_RATE
from manyvoices.media.decode import Frames

SIZE = 96
Poses = NDArray[np.float32]  # (frames, 5): opening, width, lip thickness, teeth, tongue

REST = (0.06, 0.5, 0.5, 0.0, 0.0)
# Phonemes in IPA, as espeak-ng writes them. Those in one string look the same.
VISEMES = {
    "pbm": (0.0, 0.5, 0.1, 0.0, 0.0),
    "fv": (0.14, 0.58, 0.2, 1.0, 0.0),
    "θð": (0.3, 0.55, 0.5, 0.6, 1.0),
    "wɹr": (0.16, 0.05, 0.9, 0.0, 0.0),
    "ʃʒ": (0.3, 0.25, 1.0, 1.0, 0.0),
    "tdszɾʔ": (0.22, 0.65, 0.5, 0.9, 0.0),  # noqa: RUF001
    "nlkɡgŋhj": (0.36, 0.6, 0.5, 0.5, 0.1),  # noqa: RUF001
    "iɪeɛæᵻ": (0.55, 0.9, 0.4, 0.5, 0.2),  # noqa: RUF001
    "aɑʌəɐɔɒ": (0.9, 0.55, 0.5, 0.2, 0.3),  # noqa: RUF001
    "o": (0.55, 0.15, 0.8, 0.0, 0.0),
    "uʊɜɚ": (0.28, 0.1, 0.9, 0.1, 0.0),
}
POSE_OF = {phoneme: pose for phonemes, pose in VISEMES.items() for phoneme in phonemes}

STEPS_PER_FRAME = 4
COARTICULATION_SECONDS = 0.025  # lips take time to move, so neighbouring sounds blend
TIMING_SECONDS = 0.015  # lips lead or lag each sound, or their exact timing would give words away
SUBPIXEL_BITS = 4


@dataclass(frozen=True)
class Phone:
    symbol: str
    start: float
    end: float


@dataclass(frozen=True)
class Look:
    skin: int
    lips: int
    scale: float

    @classmethod
    def draw(cls, rng: Generator) -> "Look":
        skin = int(rng.integers(120, 190))
        return cls(skin, int(skin * rng.uniform(0.6, 0.75)), rng.uniform(0.9, 1.1))


def at_rest(frames: int) -> Poses:
    return np.tile(np.array(REST, np.float32), (frames, 1))


def poses_for(phones: Sequence[Phone], frames: int, rng: Generator) -> Poses:
    rate = FRAME_RATE * STEPS_PER_FRAME
    steps = at_rest(frames * STEPS_PER_FRAME)
    edges = [phone.start for phone in phones] + [phones[-1].end]
    ticks = np.sort(rng.normal(edges, TIMING_SECONDS).clip(0) * rate).round().astype(int)
    for phone, start, end in zip(phones, ticks, ticks[1:], strict=False):
        steps[start:end] = POSE_OF[phone.symbol]
    return _smooth(steps, COARTICULATION_SECONDS * rate)[STEPS_PER_FRAME // 2 :: STEPS_PER_FRAME]


def render(poses: Poses, look: Look, rng: Generator) -> Frames:
    """Draw `poses` with the sway of a head and the small movements of a face that is alive."""
    count = len(poses)
    poses = np.clip(poses + 0.12 * _smooth(rng.standard_normal(poses.shape, np.float32), 2), 0, 1)
    sway = 6 * _smooth(rng.standard_normal((count, 2), np.float32), 8)
    opening, width, thickness, teeth, tongue = poses.T
    gap = 17 * look.scale * opening + 0.5
    half_width = look.scale * (17 + 15 * width)
    lip = look.scale * (4 + 6 * thickness)
    x, y = SIZE / 2 + sway[:, 0], SIZE / 2 + sway[:, 1] + 0.4 * gap  # the jaw drops

    # Back to front: centre x, centre y, half width, half height, grey level.
    layers = (
        (x, y, half_width + 4, gap + lip, look.lips),
        (x, y, half_width, gap, 25),
        (x, y + gap * (1 - 0.7 * tongue), 0.5 * half_width, 0.6 * gap * tongue, 110),
        (x, y - gap * (1 - 0.7 * teeth), 0.7 * half_width, 0.7 * gap * teeth, 225),
    )
    shading = np.linspace(1.05, 0.9, SIZE)[:, None] * look.skin
    frames = np.empty((count, SIZE, SIZE), np.uint8)
    frames[:] = shading.astype(np.uint8)
    for *geometry, grey in layers:
        fixed_point = np.round(np.stack(geometry, axis=1) * 2**SUBPIXEL_BITS).astype(int).tolist()
        for frame, (cx, cy, rx, ry) in zip(frames, fixed_point, strict=True):
            if ry >= 2 ** (SUBPIXEL_BITS - 2):
                cv2.ellipse(frame, (cx, cy), (rx, ry), 0, 0, 360, grey, -1, 8, SUBPIXEL_BITS)
    return frames


def _smooth(rows: NDArray[np.float32], deviation: float) -> NDArray[np.float32]:
    height = 2 * round(3 * deviation) + 1
    return np.asarray(cv2.GaussianBlur(rows, (1, height), 0, sigmaY=deviation), np.float32)
