import numpy as np
import pytest
from pydantic import ValidationError

from manyvoices.core.clock import frame_at
from manyvoices.core.files import digest_of_files
from manyvoices.corpora import ami
from manyvoices.corpora.dataset import Dataset
from manyvoices.media.timeline import Media
from manyvoices.simulation.demo.params import DemoParams
from tests.simulation.material import write_meetings


def test_teams_meet_again_share_nobody_and_give_the_same_bytes(tmp_path):
    digests = set()
    for folder in (tmp_path / "one", tmp_path / "again"):
        casts = write_meetings(folder, count=3, teams=2)
        digests.add(digest_of_files(*sorted(p for p in folder.rglob("*") if p.is_file())))
    assert len(digests) == 1
    assert {m.id: [speaker.name for speaker in m.speakers] for m in ami.read(folder)} == casts
    first, second, third = map(set, casts.values())
    assert first == third
    assert first.isdisjoint(second)


def test_each_close_up_moves_with_its_own_words(data):
    dataset = Dataset(data / "meetings")
    for meeting in dataset.recordings:
        for speaker in meeting.speakers:
            own = np.zeros(meeting.frames, bool)
            for cue in meeting.said_by(speaker.name):
                own[frame_at(cue.start) : frame_at(cue.end)] = True
                assert len(cue.text.split()) == 4
            mouth = dataset.media.mouth(speaker, 0, meeting.frames).astype(float)
            motion = np.abs(np.diff(mouth, axis=0)).mean(axis=(1, 2))
            assert np.median(motion[own[1:]]) > 2 * np.median(motion[~own[1:]])
            np.testing.assert_array_equal(Media(16).mouth(speaker, 101, 130), mouth[101:130])


@pytest.mark.parametrize(
    ("change", "message"), [({"people": 3}, "more train_speakers"), ({"count": 1}, "at least")]
)
def test_meetings_are_optional_but_must_be_castable(change, message):
    room = {"seconds": 10, "level_spread_db": 0, "noise_db": (-30, -20)}
    demo = {
        "voice_source": "voices",
        "voices": {"voice": 100},
        "topics": 2,
        "takes": 1,
        "train_speakers": 4,
        "unseen_speakers": 4,
        "clips": 1,
        "recordings": room | {"counts": {}, "groups": [[2]], "gaps_per_minute": 0},
    }
    assert DemoParams(**demo).meetings is None
    with pytest.raises(ValidationError, match=message):
        DemoParams(**demo, meetings=room | {"count": 2, "teams": 2, "people": 2} | change)
