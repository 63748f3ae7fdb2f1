import json
import shutil

import numpy as np
import pytest

from manyvoices.core.clock import SAMPLES_PER_FRAME
from manyvoices.core.errors import InputError
from manyvoices.corpora import mcorec
from manyvoices.media.timeline import Media, recording_audio


def edit_view(folder, change):
    metadata = json.loads((folder / "metadata.json").read_text())
    change(metadata["spk_0"]["central"])
    (folder / "metadata.json").write_text(json.dumps(metadata))


def rebuilt_error(folder):
    """The energy of the rebuilt sound's error over that of the central sound, where tracked."""
    central = recording_audio(mcorec.read_recording(folder))
    (folder / "central_video.mp4").unlink()
    recording = mcorec.read_recording(folder)
    rebuilt = recording_audio(recording)
    tracked = np.zeros(len(rebuilt), bool)
    for track in (track for speaker in recording.speakers for track in speaker.tracks):
        tracked[track.first * SAMPLES_PER_FRAME : track.stop * SAMPLES_PER_FRAME] = True
    central = central[: len(rebuilt)][tracked]
    return np.square(rebuilt[tracked] - central).sum() / np.square(central).sum()


def test_a_split_gives_labelled_recordings(split):
    recordings = mcorec.read(split)
    assert [(r.id, r.duration) for r in recordings] == [("session_0", 10), ("session_1", 10)]
    for recording in recordings:
        assert sorted(speaker.conversation for speaker in recording.speakers) == [0, 0, 1, 1]
        assert recording.transcript
        assert mcorec.read_labels(split / recording.id).transcript == recording.transcript


def test_a_mouth_is_black_exactly_where_no_track_covers_it(split):
    gaps = 0
    for speaker in mcorec.read(split)[0].speakers:
        tracked = sorted(n for track in speaker.tracks for n in range(track.first, track.stop))
        assert np.flatnonzero(Media(8).mouth(speaker, 0, 250).any(axis=(1, 2))).tolist() == tracked
        gaps += len(tracked) < 250
    assert gaps


def test_sound_rebuilt_from_tracks_equals_the_central_sound(own_split):
    folder = own_split / "session_0"
    metadata = json.loads((folder / "metadata.json").read_text())
    for views in metadata.values():  # so that no one track covers it all
        del views["central"]["crops"][: len(views["central"]["crops"]) == 1]
    (folder / "metadata.json").write_text(json.dumps(metadata))
    assert rebuilt_error(folder) < 0.02
    assert len(mcorec.read_recording(folder).audio) > 1


def test_real_sound_rebuilt_from_tracks_equals_the_central_sound(grid, tmp_path):
    videos = sorted((grid / "dev").glob("*/central_video.mp4"))
    assert len(videos) == 2
    for video in videos:
        assert rebuilt_error(shutil.copytree(video.parent, tmp_path / video.parent.name)) < 0.02


def test_files_saved_on_windows_read_the_same(own_split):
    before = mcorec.read(own_split)
    edit_view(
        own_split / "session_0",
        lambda view: view["crops"][0].update(lip=view["crops"][0]["lip"].replace("/", "\\")),
    )
    for path in (*own_split.rglob("*.json"), *own_split.rglob("*.vtt")):
        path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert mcorec.read(own_split) == before


def test_a_recording_without_labels_is_unlabelled(own_split):
    shutil.rmtree(own_split / "session_0/labels")
    assert [recording.transcript is None for recording in mcorec.read(own_split)] == [True, False]


@pytest.mark.parametrize("key", ["lip", "asd", "crop_metadata", "video"])
@pytest.mark.parametrize("path", ["../session_1/x", "speakers/../../x", "..\\x", "/x"])
def test_a_path_may_not_leave_the_recording(own_split, key, path):
    folder = own_split / "session_0"
    edit_view(folder, lambda v: (v if key == "video" else v["crops"][0]).update({key: path}))
    with pytest.raises(InputError, match="outside"):
        mcorec.read(own_split)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("metadata.json", r"metadata\.json: Invalid JSON"),
        ("central_video.mp4", r"Cannot decode .*central_video\.mp4"),
        ("speakers/spk_1/central_crops/track_00.json", r"track_00\.json: Invalid JSON"),
    ],
)
def test_a_truncated_file_is_named(own_split, name, cause):
    path = own_split / "session_1" / name
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    with pytest.raises(InputError, match=cause):
        mcorec.read(own_split)


def test_bad_folders_and_spans_are_refused(own_split):
    with pytest.raises(InputError, match="holds no MCoRec recording"):
        mcorec.read(own_split.parent)
    edit_view(own_split / "session_1", lambda view: view["uem"].update(end=0))
    with pytest.raises(InputError, match="the uem of spk_0"):
        mcorec.read(own_split)
    (own_split / "session_0/metadata.json").unlink()
    with pytest.raises(InputError, match=r"session_0/metadata\.json"):
        mcorec.read(own_split)
