import shutil

import pytest

from manyvoices.core.kept import Kept
from manyvoices.stages.each import each
from manyvoices.stages.recording_digests import recording_digests
from tests.support import prepared, write_split


@pytest.mark.parametrize("packed", [True, False])
def test_mending_or_excluding_a_recording_redoes_no_other(tmp_path, packed):
    raw = write_split(tmp_path / "raw", [0, 1], sizes=(2,))

    def done_on(name, **more):
        dev, done = prepared(tmp_path / name, raw, packed=packed, **more), []
        kept = Kept(tmp_path / "state", "key", None, recording_digests(dev))
        each(kept, dev.recordings, lambda recording: done.append(recording.id), "Work")
        return done

    assert done_on("first") == ["session_0", "session_1"]
    assert done_on("fewer", exclude=("session_0",)) == []
    one, other = (next(raw.glob(f"session_1/speakers/spk_{n}/*/*_lip.av.mp4")) for n in range(2))
    shutil.copyfile(other, one)  # the manifest stays as it was
    assert done_on("mended") == ["session_1"]
