import pytest
from numpy.random import default_rng
from pydantic import ValidationError

from manyvoices.core.errors import InputError
from manyvoices.corpora import lrs3, mcorec
from manyvoices.corpora.dataset import in_share
from manyvoices.simulation.conversations import Turn
from manyvoices.simulation.from_clips import ClipRecordingParams, ClipTalker, simulate_splits


def settings(clips, **shares):
    recordings = {
        "counts": dict.fromkeys(shares, 1),
        "seconds": 10,
        "groups": [[2]],
        "level_spread_db": 3,
        "noise_db": (-30, -25),
        "gaps_per_minute": 0,
    }
    source = {"reader": "lrs3", "path": clips}
    return ClipRecordingParams(clips=source, shares=shares, recordings=recordings)


def test_each_split_says_only_its_own_share_of_the_clips(clips, tmp_path):
    params = settings(clips, train=(0, 0.4), dev=(0.4, 0.7), eval=(0.7, 1))
    simulate_splits(tmp_path, params, seed=0)
    written = {split: mcorec.read(tmp_path / split)[0] for split in params.shares}
    assert [recording.id for recording in written.values()] == [f"session_{n}" for n in range(3)]
    assert written["eval"].transcript is None
    for split in ("train", "dev"):
        own = {clip.transcript[0].text for clip in in_share(lrs3.read(clips), params.shares[split])}
        assert set() < {cue.text for cue in written[split].transcript} <= own


def test_nobody_repeats_a_clip_before_all_are_said(clips):
    own, unsaid, rng = lrs3.read(clips)[:4], [], default_rng(0)
    seats = [ClipTalker(own, unsaid), ClipTalker(own, unsaid)]
    said = [seats[n % 2].sentence(rng).text for n in range(8)]
    assert sorted(said[:4]) == sorted(said[4:]) == sorted(clip.transcript[0].text for clip in own)


def test_a_face_holds_still_around_its_turns(clips):
    talker, rng = ClipTalker(lrs3.read(clips), []), default_rng(0)
    turn = Turn(10, talker.sentence(rng))
    face = talker.face([turn], 100, rng)
    assert (face[:10] == turn.utterance.mouth[0]).all()
    assert (face[10 : turn.stop] == turn.utterance.mouth).all()
    assert (face[turn.stop :] == turn.utterance.mouth[-1]).all()
    wordless = talker.face([], 20, rng)
    assert wordless.any()
    assert (wordless == wordless[0]).all()


def test_a_share_without_clips_is_an_error(clips, tmp_path):
    with pytest.raises(InputError, match="None of the 0 clips for dev"):
        simulate_splits(tmp_path, settings(clips, dev=(0, 0)), seed=0)


def test_splits_may_not_share_clips(clips):
    with pytest.raises(ValidationError, match="train and dev overlap"):
        settings(clips, train=(0, 0.8), dev=(0.7, 1))
