import json
import shutil

import pytest

from manyvoices.core.errors import InputError
from manyvoices.core.types import Segment
from manyvoices.formats.vtt import write_vtt
from manyvoices.quality.recording_suites import recording_suites
from manyvoices.quality.suites import run_suites
from tests.support import prepared


def faults(*datasets):
    outcomes = run_suites(recording_suites(datasets))
    return {(one.suite, one.fault): one.rows for one in outcomes if not one.passed}


def edit(path, change):
    content = json.loads(path.read_text())
    change(content)
    path.write_text(json.dumps(content))


def test_good_data_passes_even_without_a_cue(split, clips, own_split, tmp_path):
    assert not faults(prepared(tmp_path / "a", split), prepared(tmp_path / "b", clips, "lrs3"))
    for labels in own_split.glob("*/labels"):
        shutil.rmtree(labels)
    assert not faults(prepared(tmp_path / "eval", own_split, role="eval"))


def test_each_bad_row_is_named(own_split, clips, tmp_path):
    first, second = own_split / "session_0", own_split / "session_1"
    write_vtt(
        first / "labels/spk_1.vtt", (Segment("", 5, 4, "backwards"), Segment("", 9, 60, "late"))
    )
    edit(first / "metadata.json", lambda meta: meta["spk_2"]["central"]["uem"].update(end=99))
    track = first / "speakers/spk_0/central_crops/track_00"
    edit(
        track.with_suffix(".json"), lambda extent: extent.update(frame_end=extent["frame_end"] - 5)
    )
    shutil.rmtree(second / "labels")

    found = faults(
        prepared(tmp_path / "d", own_split),
        prepared(tmp_path / "none", clips, "lrs3", share=(0, 0)),
    )
    [video] = found.pop(("tracks", "video is not as long as its metadata says"))
    assert video.endswith("session_0/speakers/spk_0/central_crops/track_00_lip.av.mp4")
    assert found == {
        ("datasets", "is empty"): ["none"],
        ("datasets", "has no words, though it is for training or dev"): ["none"],
        ("recordings", "has no labels"): ["d/session_1"],
        ("speakers", "scored span ends after the audio"): ["d/session_0 spk_2"],
        ("cues", "ends before it starts"): ["d/session_0 spk_1 at 5.000 s"],
        ("cues", "ends after the audio"): ["d/session_0 spk_1 at 9.000 s"],
    }


def test_unscored_and_known_bad_cues_may_outlast_the_audio(own_split, tmp_path, caplog):
    write_vtt(own_split / "session_0/labels/spk_0.vtt", (Segment("", 9.9, 12, "after the end"),))
    write_vtt(own_split / "session_0/labels/spk_1.vtt", (Segment("", 5, 60, "someone else's"),))
    suites = recording_suites([prepared(tmp_path / "d", own_split)], {("d", "session_0", "spk_1")})
    assert all(outcome.passed for outcome in run_suites(suites))
    assert "d/session_0: 2 unscored or known-bad cues" in caplog.text


def test_excluded_recordings_are_left_out_and_counted(split, tmp_path, caplog):
    kept = prepared(tmp_path / "a", split, exclude=["session_0"]).recordings
    assert [recording.id for recording in kept] == ["session_1"]
    assert "excluded 1 of 2" in caplog.text
    with pytest.raises(InputError, match="exclude names session_9"):
        prepared(tmp_path / "b", split, exclude=["session_9"])


def test_cues_checked_in_parts_give_the_outcomes_of_one_table(own_split, tmp_path, monkeypatch):
    for session in own_split.iterdir():
        write_vtt(session / "labels/spk_1.vtt", (Segment("", 9, 60, "late"),))
    datasets = [prepared(tmp_path / "d", own_split)]
    whole = run_suites(recording_suites(datasets))
    monkeypatch.setattr("manyvoices.quality.recording_suites.CUES_AT_ONCE", 1)
    assert run_suites(recording_suites(datasets)) == whole
    assert [len(one.rows) for one in whole if not one.passed] == [2]
