"""From a video of a face to a video of its mouth, a frame at a time."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, repeat
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from manyvoices.media.decode import upright_pictures
from manyvoices.media.encode import write_mute_video
from manyvoices.media.faces import FaceTracker, Picture, cut_square
from manyvoices.media.mtcnn import Floats

MOUTH_SIZE = 96
EYE_DISTANCE = 54  # pixels of the crop
# Eyes draw together as a head turns, while their height above the mouth stays; this share of that
# height is the least that their distance is taken to be.
LEAST_EYE_SHARE = 0.75
REACH = 6  # frames on either side over which landmarks are averaged

Grey = NDArray[np.uint8]


@dataclass(frozen=True)
class Cropped:
    frames: int
    faceless: int  # frames that were left black


@dataclass(frozen=True)
class Sighting:
    grey: Grey
    landmarks: Floats
    number: int  # the same for as long as one face is followed


def crop_video(source: str | Path, target: Path, most_frames: int | None = None) -> Cropped:
    frames = faceless = 0

    def counted() -> Iterator[Grey]:
        nonlocal frames, faceless
        for mouth in mouths(islice(upright_pictures(source), most_frames)):
            frames += 1
            faceless += mouth is None
            yield np.zeros((MOUTH_SIZE, MOUTH_SIZE), np.uint8) if mouth is None else mouth

    write_mute_video(target, counted(), MOUTH_SIZE)
    return Cropped(frames, faceless)


def mouths(pictures: Iterable[Picture]) -> Iterator[Grey | None]:
    """For each picture its mouth, or None if it shows no face."""
    window: deque[Sighting | None] = deque(repeat(None, REACH), 2 * REACH + 1)
    for sighting in chain(_sightings(pictures), repeat(None, REACH)):
        window.append(sighting)
        if len(window) < 2 * REACH + 1:
            continue
        if (middle := window[REACH]) is None:
            yield None
        else:
            near = [other.landmarks for other in window if other and other.number == middle.number]
            yield _crop(middle.grey, np.mean(near, axis=0))


def _sightings(pictures: Iterable[Picture]) -> Iterator[Sighting | None]:
    tracker = FaceTracker()
    for picture in pictures:
        if (face := tracker.step(picture)) is None:
            yield None
        else:
            grey = np.asarray(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), np.uint8)
            yield Sighting(grey, face.landmarks, tracker.sightings)


def _crop(grey: Grey, landmarks: Floats) -> Grey:
    eyes, mouth = landmarks[:2], landmarks[3:].mean(axis=0)
    height = float(np.linalg.norm(eyes.mean(axis=0) - mouth))
    distance = max(float(np.linalg.norm(eyes[1] - eyes[0])), LEAST_EYE_SHARE * height)
    return cut_square(grey, mouth, MOUTH_SIZE * distance / EYE_DISTANCE, MOUTH_SIZE)
