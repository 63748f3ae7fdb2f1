import errno
import os
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import given
from hypothesis import strategies as st

from manyvoices.core.errors import InputError
from manyvoices.core.kept import Kept
from manyvoices.core.types import Segment
from manyvoices.core.unfinished import sweep
from manyvoices.stages.each import each, shares

ROOT = Path("out/track/resume/stage")


class Clip(NamedTuple):
    id: str
    duration: float


CLIPS = [Clip(f"clip {n}", 10 * n) for n in range(5)]


@pytest.fixture(autouse=True)
def _own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def done_by_a_run(faults=None, key="key"):
    seen, kept = [], Kept(ROOT, key, Segment)

    def work(clip):
        seen.append(clip.id)
        if clip.id in (faults or {}):
            raise faults[clip.id]
        return Segment(clip.id, 0, clip.duration / 3, "ä\tb\n")

    assert list(each(kept, CLIPS, work, "Work").values()) == [
        Segment(c.id, 0, c.duration / 3, "ä\tb\n") for c in CLIPS
    ]
    return seen


def test_bad_recordings_are_named_and_only_they_are_tried_again():
    with pytest.raises(InputError, match="failed for 2 of 5") as caught:
        done_by_a_run({"clip 1": InputError("It is cut off."), "clip 3": MemoryError()})
    assert "clip 1 (10 s): It is cut off" in str(caught.value)
    assert "clip 3 (30 s): out of memory" in str(caught.value)
    assert done_by_a_run() == ["clip 1", "clip 3"]
    assert len(done_by_a_run(key="other")) == 5


@pytest.mark.parametrize(
    "full",
    [
        OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)),
        RuntimeError(f"Error while serializing: {os.strerror(errno.ENOSPC)} (os error 28)"),
    ],
)
def test_a_full_disk_stops_the_work_at_once(full):
    with pytest.raises(type(full)):
        done_by_a_run({"clip 2": full})
    assert done_by_a_run() == ["clip 2", "clip 3", "clip 4"]


def test_a_log_that_is_cut_anywhere_gives_whole_groups_only():
    kept = Kept(ROOT, "key", int)
    kept.add({"a": 1})
    kept.add({"b": 22, "c": 333})
    (log,) = kept.folder.iterdir()
    written = log.read_bytes()
    for size in range(len(written) + 1):
        log.write_bytes(written[:size])
        again = Kept(ROOT, "key", int)
        found = [again[name] for name in "abc" if name in again]
        assert found == [[], [1], [1, 22, 333]][written[:size].count(b"\n")]


def test_work_is_kept_until_dvc_has_recorded_the_output(monkeypatch):
    monkeypatch.setenv("DVC_STAGE", "stage")
    lock = Path("dvc.lock")
    lock.touch()
    os.utime(lock, (0, 0))
    done_by_a_run(key="superseded")
    done_by_a_run()
    Kept(ROOT, "key", Segment).release()
    sweep(Path("out"))  # DVC was killed, and its next run starts with another stage
    lock.touch()
    sweep(Path("out"))
    assert done_by_a_run() == []

    Kept(ROOT, "key", Segment).release()
    lock.touch()
    sweep(Path("out"))
    assert not ROOT.exists()


def test_queued_experiments_keep_their_work_in_the_project(tmp_path, monkeypatch):
    def enter(workspace):
        (folder := tmp_path / ".dvc/tmp/exps" / workspace).mkdir(parents=True)
        monkeypatch.chdir(folder)

    monkeypatch.setenv("DVC_STAGE", "stage")
    monkeypatch.setenv("DVC_ROOT", str(tmp_path))
    enter("failing")
    with pytest.raises(InputError):
        done_by_a_run({"clip 4": MemoryError()})
    enter("other")
    Kept(ROOT, "other", Segment).release()
    enter("again")
    assert done_by_a_run() == ["clip 4"]
    Kept(ROOT, "key", Segment).release()
    assert not list((tmp_path / ROOT.parent).iterdir())


@given(st.lists(st.floats(0, 3600), min_size=1, max_size=40), st.integers(1, 8))
def test_ranks_share_all_the_work_evenly(lengths, count):
    groups = [[Clip(str(n), seconds)] for n, seconds in enumerate(lengths)]
    dealt = shares(groups, count)
    assert sorted(group for share in dealt for group in share) == sorted(groups)
    loads = [sum(clip.duration for (clip,) in share) for share in dealt]
    assert max(loads) - min(loads) <= max(lengths) + 1e-6
