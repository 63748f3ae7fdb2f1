import json
import shutil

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
