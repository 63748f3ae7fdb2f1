from itertools import islice, repeat

import cv2
import numpy as np
import pytest

from manyvoices.core.errors import InputError
from manyvoices.media import mtcnn
from manyvoices.media.decode import read_frames
from manyvoices.media.faces import largest_face
from manyvoices.media.mouths import REACH, Cropped, crop_video, mouths
from tests.media.videos import film, portrait

FACE = portrait()


def misfit(crop, reference):
    """How many pixels the centre of `reference` lies from that of `crop`, and their scale."""
    _, warp = cv2.findTransformECC(reference, crop, np.eye(2, 3, dtype="f4"), cv2.MOTION_AFFINE)
    return np.hypot(*(warp @ [47.5, 47.5, 1] - 47.5)), np.sqrt(np.linalg.det(warp[:, :2]))


def test_real_faces_are_cropped_like_the_ready_made_crops(grid, tmp_path):
    videos = sorted((grid / "faces").glob("*/*.mpg"))
    assert len(videos) == 5
    for video in videos:
        assert crop_video(video, tmp_path / "mouth.mp4") == Cropped(75, 0)
        ours = read_frames(tmp_path / "mouth.mp4", 96)
        theirs = read_frames(grid / "test" / video.parent.name / f"{video.stem}.mp4", 96)
        offset, scale = np.mean(list(map(misfit, ours[::15], theirs[::15])), axis=0)
        assert offset < 4  # the margin of training's random crop
        assert scale == pytest.approx(1, abs=0.05)


@pytest.mark.parametrize("zoom", [0.7, 3])
def test_the_crop_does_not_depend_on_the_size_or_place_of_the_face(zoom):
    moved = np.pad(cv2.resize(FACE, None, fx=zoom, fy=zoom), [(40, 0), (200, 10), (0, 0)])
    offset, scale = misfit(*(next(mouths([picture] * 8)) for picture in (moved, FACE)))
    assert offset < 3
    assert scale == pytest.approx(1, abs=0.06)


def test_the_largest_face_is_chosen():
    small = np.pad(cv2.resize(FACE, (128, 150)), [(0, 150), (0, 0), (0, 0)])
    assert largest_face(small) is not None
    assert largest_face(np.hstack([small, FACE])).box[0] > 128


def test_a_moving_face_is_followed():
    crops = list(mouths(np.pad(FACE, [(0, 0), (3 * n, 120 - 3 * n), (0, 0)]) for n in range(40)))
    assert misfit(crops[REACH], crops[-REACH - 1])[0] < 2


def test_landmarks_are_not_averaged_across_a_cut():
    left, right = (np.pad(FACE, [(0, 0), sides, (0, 0)]) for sides in ((0, 200), (200, 0)))
    crops = list(mouths([left] * 8 + [right] * 8))
    assert misfit(crops[7], crops[8])[0] < 2


def test_frames_without_a_face_are_black_and_counted(tmp_path):
    wall = np.full_like(FACE, 120)
    video = film(tmp_path / "a.mp4", [wall] * 2 + [FACE] * 5 + [wall] * 3 + [FACE] * 4)
    assert crop_video(video, tmp_path / "mouth.mp4") == Cropped(14, 5)
    black = read_frames(tmp_path / "mouth.mp4", 96).max(axis=(1, 2)) < 8
    assert np.flatnonzero(black).tolist() == [0, 1, 7, 8, 9]


def test_cropping_reads_only_a_few_frames_ahead():
    pictures = repeat(FACE, 1000)
    assert len(list(islice(mouths(pictures), 3))) == 3
    assert 1000 - len(list(pictures)) == 3 + REACH


def test_other_weights_are_never_unpickled(monkeypatch):
    monkeypatch.setitem(mtcnn.SHA256, "pnet", "0" * 64)
    mtcnn._weights.cache_clear()
    with pytest.raises(InputError, match="not the face model"):
        largest_face(FACE)
