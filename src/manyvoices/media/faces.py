"""Finding a face in a picture, and following it through a video."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from manyvoices.media import mtcnn
from manyvoices.media.mtcnn import Floats

Picture = NDArray[np.uint8]  # (height, width, 3), RGB

SMALLEST_FACE = 1 / 12  # of the picture's shorter side
PYRAMID_STEP = 0.709
CELL, STRIDE = 12, 2  # pixels that the first network sees at once, and between its looks
PROPOSED, REFINED, FOUND, FOLLOWED = 0.6, 0.7, 0.95, 0.8  # least chance of a face, at each step
MIRRORED = [1, 0, 2, 4, 3]  # the landmarks of a mirror image, in the original's order

# A search costs many times more than following, and a seat can stay empty for minutes.
EAGER_FRAMES, SEARCH_EVERY = 12, 5


@dataclass(frozen=True)
class Face:
    box: Floats  # left, top, right, bottom
    landmarks: Floats  # (5, 2) as x, y: both eyes, the nose, both corners of the mouth
    chance: float


class FaceTracker:
    """Takes a video's pictures in order. It picks the largest face and keeps to it until lost."""

    def __init__(self) -> None:
        self.face: Face | None = None
        self.missed = 0
        self.sightings = 0  # goes up when a face is found anew, perhaps somewhere else

    def step(self, picture: Picture) -> Face | None:
        if self.face is not None:
            followed = _examine(picture, self.face.box)
            self.face = followed if followed.chance >= FOLLOWED else None
        if self.face is None and (self.missed < EAGER_FRAMES or self.missed % SEARCH_EVERY == 0):
            self.face = largest_face(picture)
            self.sightings += self.face is not None
        self.missed = self.missed + 1 if self.face is None else 0
        return self.face


def largest_face(picture: Picture) -> Face | None:
    boxes = _proposals(picture)
    if not len(boxes):
        return None
    boxes = _squared(boxes)
    shifts, chances = mtcnn.run("rnet", np.stack([_patch(picture, box, 24) for box in boxes]))
    boxes = _distinct(_shifted(boxes, shifts), chances, REFINED)
    faces = [face for box in boxes if (face := _examine(picture, box)).chance >= FOUND]
    if not faces:
        return None
    # A second look, from the corrected box, places the landmarks as following will.
    return _examine(picture, max(faces, key=lambda face: face.box[3] - face.box[1]).box)


def _proposals(picture: Picture) -> Floats:
    height, width = picture.shape[:2]
    boxes, chances = [np.zeros((0, 4), np.float32)], [np.zeros(0, np.float32)]
    scale, level = min(CELL / (SMALLEST_FACE * min(height, width)), 1), picture
    while min(height, width) * scale >= CELL:
        size = round(width * scale), round(height * scale)
        level = np.asarray(cv2.resize(level, size, interpolation=cv2.INTER_AREA), np.uint8)
        (shifts,), (chance,) = mtcnn.run("pnet", level[None])
        rows, columns = np.nonzero(chance >= PROPOSED)
        corners = STRIDE * np.stack([columns, rows], 1)
        cells = (np.hstack([corners, corners + CELL]) / scale).astype(np.float32)
        boxes.append(_shifted(cells, shifts[:, rows, columns].T))
        chances.append(chance[rows, columns])
        scale *= PYRAMID_STEP
    return _distinct(np.concatenate(boxes), np.concatenate(chances), PROPOSED)


def _examine(picture: Picture, near: Floats) -> Face:
    """Averaging with the mirror image cancels the network's lean to one side, and some jitter."""
    (box,) = _squared(near[None])
    patch = _patch(picture, box, 48)
    shifts, points, chances = mtcnn.run("onet", np.stack([patch, patch[:, ::-1]]))
    plain, mirrored = points.reshape(2, 2, 5).transpose(0, 2, 1)
    mirrored = mirrored[MIRRORED] * np.array([-1, 1], np.float32) + np.array([1, 0], np.float32)
    shift = (shifts[0] + shifts[1, [2, 1, 0, 3]] * np.array([-1, 1, -1, 1], np.float32)) / 2
    return Face(
        _shifted(box[None], shift[None])[0],
        box[:2] + (plain + mirrored) / 2 * (box[2:] - box[:2]),
        float(chances.mean()),
    )


def cut_square(
    picture: NDArray[np.uint8], centre: Floats, side: float, size: int
) -> NDArray[np.uint8]:
    """The square around `centre`, scaled to `size` pixels. Past the picture, its edge repeats."""
    factor = max(int(np.ceil(side / size)), 1)  # sampling finely and then averaging avoids aliasing
    fine = size * factor
    step = side / fine
    left, top = centre - side / 2 + step / 2 - 0.5
    square = cv2.warpAffine(
        picture,
        np.array([[step, 0, left], [0, step, top]]),
        (fine, fine),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE,
    )
    return np.asarray(cv2.resize(square, (size, size), interpolation=cv2.INTER_AREA), np.uint8)


def _patch(picture: Picture, square: Floats, size: int) -> Picture:
    return cut_square(picture, (square[:2] + square[2:]) / 2, square[2] - square[0], size)


def _squared(boxes: Floats) -> Floats:
    centres = (boxes[:, :2] + boxes[:, 2:]) / 2
    halves = (boxes[:, 2:] - boxes[:, :2]).max(axis=1, keepdims=True) / 2
    return np.hstack([centres - halves, centres + halves])


def _shifted(boxes: Floats, shifts: Floats) -> Floats:
    sizes = np.tile(boxes[:, 2:] - boxes[:, :2], 2)
    return np.asarray(boxes + shifts * sizes, np.float32)


def _distinct(boxes: Floats, chances: Floats, least: float) -> Floats:
    """The likely boxes, without those that mostly cover a likelier one."""
    sized = np.hstack([boxes[:, :2], boxes[:, 2:] - boxes[:, :2]])
    kept = cv2.dnn.NMSBoxes(sized.tolist(), chances.tolist(), least, 0.6)
    return boxes[[int(index) for index in kept]]
