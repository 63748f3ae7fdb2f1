import json

import pytest

from manyvoices.core.errors import InputError
from manyvoices.core.files import write_json
from manyvoices.corpora import mcorec, mcorec_ego
from manyvoices.media.timeline import Media
from tests import support
from tests.media.videos import counting, film, numbers


def add_ego(folder, speaker, offset, firsts):
    """Tracks of 40 counted frames, on a clock that is `offset` seconds behind the central one."""
    crops = []
    for number, first in enumerate(firsts):
        stem = f"speakers/{speaker}/ego_crops/track_{number:02}"
        crops.append({"crop_metadata": f"{stem}.json", "lip": f"{stem}_lip.av.mp4"})
        film(folder / crops[-1]["lip"], counting(41)[1:], options={"qp": "1"})
        write_json(folder / f"{stem}.json", {"frame_start": first, "frame_end": first + 40})
    metadata = json.loads((folder / "metadata.json").read_text())
    uem = {edge: time - offset for edge, time in metadata[speaker]["central"]["uem"].items()}
    metadata[speaker]["ego"] = {"video": "ego_video.mp4", "uem": uem, "crops": crops}
    write_json(folder / "metadata.json", metadata)


def test_each_speaker_moves_by_their_own_offset(own_split):
    folder = own_split / "session_0"
    add_ego(folder, "spk_0", 0.27, [10])
    add_ego(folder, "spk_1", -2, [100])
    (ego,), central = mcorec_ego.read(folder), mcorec.read_recording(folder)
    assert [(s.tracks[0].first, s.tracks[0].stop) for s in ego.speakers] == [(17, 57), (50, 90)]
    assert numbers(Media(8).mouth(ego.speakers[0], 15, 20)) == [0, 0, 1, 2, 3]
    assert (ego.id, ego.audio, ego.duration) == (central.id, central.audio, central.duration)
    assert [s.scored for s in ego.speakers] == [s.scored for s in central.speakers[:2]]


@pytest.mark.parametrize("packed", [True, False])
def test_tracks_are_cut_to_the_central_sound(own_split, tmp_path, packed):
    add_ego(own_split / "session_0", "spk_0", -4, [0, 70, 340, 400])
    dataset = support.prepared(tmp_path / "data", own_split, "mcorec_ego", packed=packed)
    (speaker,) = dataset.recordings[0].speakers
    assert [(track.first, track.stop) for track in speaker.tracks] == [(0, 10), (240, 250)]
    assert list(dataset.summary.decoded_frames.values()) == [10, 10]
    assert numbers(dataset.media.mouth(speaker, 0, 11)) == [*range(31, 41), 0]
    assert numbers(dataset.media.mouth(speaker, 239, 251)) == [*range(11), 0]


def test_speakers_without_the_view_are_left_out_and_named(own_split, caplog):
    add_ego(own_split / "session_0", "spk_2", 0, [0])
    (recording,) = mcorec_ego.read(own_split)
    assert recording.transcript == mcorec.read(own_split)[0].said_by("spk_2")
    assert "7 speakers" in caplog.text
    assert "session_1 spk_3" in caplog.text


def test_a_split_without_the_view_is_refused(split):
    with pytest.raises(InputError, match="has no ego view"):
        mcorec_ego.read(split)
