from itertools import pairwise

import numpy as np
import pytest
from pydantic import ValidationError

from manyvoices.core.clock import frame_at
from manyvoices.core.files import digest_of_files
from manyvoices.corpora import mcorec
from manyvoices.corpora.activity import read_activity
from manyvoices.media.timeline import Media
from manyvoices.simulation.recordings import RecordingParams
from tests.simulation.material import rms
from tests.support import write_split


def speaking(cues, frames):
    mask = np.zeros(frames, bool)
    for cue in cues:
        mask[frame_at(cue.start) : frame_at(cue.end)] = True
    return mask


def test_the_real_reader_finds_conversations_with_scored_cues(split):
    for recording in mcorec.read(split):
        assert sorted(speaker.conversation for speaker in recording.speakers) == [0, 0, 1, 1]
        for speaker in recording.speakers:
            cues = recording.said_by(speaker.name)
            assert cues
            assert all(speaker.scored.contains(cue) for cue in cues)
            assert all(earlier.end <= later.start for earlier, later in pairwise(cues))
            assert all(earlier.stop < later.first for earlier, later in pairwise(speaker.tracks))


def test_sound_lips_and_activity_follow_the_cues(split):
    recording, media = mcorec.read(split)[0], Media(16)
    sound = media.audio(recording, 0, recording.frames).reshape(recording.frames, -1)
    anybody = speaking(recording.transcript, recording.frames)
    assert rms(sound[anybody]) > 4 * rms(sound[~anybody])
    for speaker in recording.speakers:
        own = speaking(recording.said_by(speaker.name), recording.frames)
        scores = {n: s for track in speaker.tracks for n, s in read_activity(track).items()}
        assert np.mean([(score > 0) == own[n] for n, score in scores.items()]) > 0.9
        mouth = media.mouth(speaker, 0, recording.frames).astype(float)
        motion = np.median(np.abs(np.diff(mouth, axis=0)).mean(axis=(1, 2))[own[1:]])
        assert motion > 2 * np.median(np.abs(np.diff(mouth, axis=0)).mean(axis=(1, 2))[~own[1:]])


def test_a_seed_gives_the_same_bytes_with_or_without_labels(split, tmp_path):
    again = write_split(tmp_path, [0], labelled=False)
    files = [path for path in again.rglob("*") if path.is_file()]
    assert digest_of_files(*files) == digest_of_files(
        *(split / path.relative_to(again) for path in files)
    )
    assert mcorec.read(again)[0].transcript is None


@pytest.mark.parametrize("change", [{"groups": [[]]}, {"noise_db": (-10, -20)}])
def test_impossible_parameters_are_refused(change):
    usual = {"groups": [[2]], "noise_db": (-20, -10), "level_spread_db": 0, "gaps_per_minute": 0}
    with pytest.raises(ValidationError, match=next(iter(change))):
        RecordingParams(counts={}, seconds=10, **usual | change)
