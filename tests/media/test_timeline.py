import numpy as np
import pytest

from manyvoices.core.errors import InputError
from manyvoices.core.types import AudioPiece, Recording, Span, Speaker, Track
from manyvoices.media.encode import write_flac
from manyvoices.media.pack import INDEX, PackedMedia
from manyvoices.media.timeline import Media, recording_audio
from tests import support
from tests.media.videos import counting, film, numbers


def test_tracks_lie_on_the_timeline_with_black_gaps_and_the_earlier_wins(tmp_path):
    video = str(film(tmp_path / "a.mp4", counting(5)[1:], options={"qp": "1"}))
    tracks = (Track(video, 9, 13), Track(video, 1, 5), Track(video, 7, 11))
    speaker = Speaker("a", Span(0, 1), tracks)
    expected = [0, 1, 2, 3, 4, 0, 0, 1, 2, 3, 4, 3, 4, 0]
    assert numbers(Media(8).mouth(speaker, 0, 14)) == expected
    assert numbers(Media(8).mouth(speaker, 3, 12)) == expected[3:12]
    assert not Media(8).mouth(speaker, 5, 7).any()


def test_sound_is_laid_out_with_silent_gaps_and_cut_to_the_recording(tmp_path):
    pieces = []
    for level, start in ((0.2, 0.04), (0.1, -0.04), (0.3, 0.2), (0.4, 9)):
        write_flac(tmp_path / f"{level}.flac", np.full(3 * 640, level, "f4"))
        pieces.append(AudioPiece(str(tmp_path / f"{level}.flac"), start))
    samples = recording_audio(Recording("a", 0.28, tuple(pieces), ()))
    assert np.allclose(samples, np.repeat([0.1, 0.1, 0.2, 0.2, 0, 0.3, 0.3], 640), atol=1e-4)


def test_packed_equals_unpacked(tmp_path, split):
    packed, plain = (
        support.prepared(tmp_path / str(packs), split / "session_0", packed=packs)
        for packs in (True, False)
    )
    assert packed.summary.digest == plain.summary.digest
    assert packed.summary.decoded_frames == plain.summary.decoded_frames
    (recording,) = packed.recordings
    for window in ((0, 250), (37, 101), (240, 260)):
        heard = [dataset.media.audio(recording, *window) for dataset in (packed, plain)]
        assert np.allclose(*heard, atol=1e-4)
        for speaker in recording.speakers:
            seen = [dataset.media.mouth(speaker, *window) for dataset in (packed, plain)]
            assert np.array_equal(*seen)


def test_a_pack_from_a_later_release_is_refused(tmp_path):
    (tmp_path / INDEX).write_text('{"format": 2, "frame_size": 96}')
    with pytest.raises(InputError, match="Upgrade"):
        PackedMedia(tmp_path)
