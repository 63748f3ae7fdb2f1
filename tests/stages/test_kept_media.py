"""Preparation, cropping and cleaning keep what they finished, and never serve it stale."""

import os
import shutil
from pathlib import Path

import pytest
import yaml

from manyvoices.core.errors import InputError
from manyvoices.core.files import write_text
from manyvoices.core.params import ParamsFile
from manyvoices.corpora import cropping
from manyvoices.quality import decoded
from manyvoices.quality.audit import watching
from manyvoices.quality.leaks import FINGERPRINTS
from manyvoices.stages import clean, crop_mouths, prepare
from tests.media.videos import film, portrait, tone

TRACK = "speakers/spk_0/central_crops/track_00_lip.av.mp4"


class Project:
    def __init__(self, folder, raw, **settings):
        self.folder, self.out = folder, folder / "out"
        self.source = {"reader": "mcorec", "path": str(raw)} | settings
        for stage in ("prepare", "clean", "crop_mouths"):
            write_text(self.out / "code" / stage, "")

    def run(self, stage, name="train", frame_size=16, **settings):
        track = {
            "frame_size": frame_size,
            "crops": {"train": self.source | settings},
            "datasets": {"train": self.source | {"role": "train"} | settings},
            "cleaned": {"clean": {"dataset": "train"}},
        }
        write_text(self.folder / "params.yaml", yaml.dump({"out": str(self.out), "mcorec": track}))
        stage.run(ParamsFile(self.folder / "params.yaml"), "mcorec", name)
        (made,) = self.out.glob(f"mcorec/*/{name}")
        return {p.relative_to(made): p.read_bytes() for p in made.rglob("*") if p.is_file()}


def spy(monkeypatch, module, name, failing=()):
    """The first argument of each call. Those whose id is in `failing` fail instead."""
    real, calls = getattr(module, name), []

    def spied(first, *rest):
        calls.append(getattr(first, "id", first))
        if calls[-1] in failing:
            raise InputError("it is damaged")
        return real(first, *rest)

    monkeypatch.setattr(module, name, spied)
    return calls


@pytest.fixture
def failed(own_split, tmp_path, monkeypatch):
    """A project whose first recording could not be prepared, and what is decoded from then on."""
    project, video = Project(tmp_path / "a", own_split), own_split / "session_0" / TRACK
    whole = video.read_bytes()
    video.write_bytes(whole[:100])
    with pytest.raises(InputError, match=r"(?s)1 of 2:\n  session_0 \(10 s\).*track_00.*`exclude`"):
        project.run(prepare)
    assert not list(project.out.glob("mcorec/data/*"))
    video.write_bytes(whole)
    return project, spy(monkeypatch, decoded, "recording_audio")


@pytest.mark.parametrize(
    ("settings", "left"),
    [
        ({}, ["session_0"]),
        ({"exclude": ["session_0"]}, []),
        ({"frame_size": 8}, ["session_0", "session_1"]),
        ({"packed": False}, ["session_0", "session_1"]),
    ],
)
def test_a_rerun_decodes_only_what_is_left_and_gives_the_same_bytes(
    failed, own_split, tmp_path, settings, left
):
    project, calls = failed
    resumed = project.run(prepare, **settings)
    assert sorted(calls) == left
    assert resumed == Project(tmp_path / "b", own_split).run(prepare, **settings)
    assert not list(project.out.glob("mcorec/resume/*"))


@pytest.mark.parametrize("change", ["file", "code", "power cut"])
def test_kept_work_is_not_served_after_a_change(failed, own_split, change):
    project, calls = failed
    if change == "file":  # of the same size and time of writing
        scores = own_split / "session_1" / TRACK.replace("lip.av.mp4", "asd.json")
        before = scores.stat()
        scores.write_text(scores.read_text().replace(".1", ".2"))
        os.utime(scores, ns=(before.st_atime_ns, before.st_mtime_ns))
    elif change == "code":
        write_text(project.out / "code/prepare", "other")
    else:
        for spool in project.out.glob("mcorec/resume/*/*/*-*"):
            os.truncate(spool, spool.stat().st_size // 2)
    project.run(prepare)
    assert sorted(calls) == ["session_0", "session_1"]


def test_cleaning_looks_again_only_at_what_failed(split, tmp_path, monkeypatch):
    project, failing = Project(tmp_path, split), ["session_0"]
    project.run(prepare)
    unbroken = project.run(clean, "clean")
    calls = spy(monkeypatch, watching, "signals_of", failing)
    with pytest.raises(InputError, match=r"session_0 \(10 s\): it is damaged"):
        project.run(clean, "clean")
    failing.clear()
    assert project.run(clean, "clean") == unbroken
    assert sorted(calls) == ["session_0", "session_0", "session_1"]


def test_one_bad_video_costs_cropping_only_itself(tmp_path, monkeypatch):
    for name in ("anna", "ben"):
        video = film(tmp_path / "faces" / name / "1.mp4", [portrait()] * 4, tone(4 / 25))
        video.with_suffix(".txt").write_text("Text: RED CAT\n")
    project = Project(tmp_path / "a", tmp_path / "faces", reader="lrs3")
    unbroken = project.run(crop_mouths)
    shutil.rmtree(project.out / "mcorec")
    failing = [str(tmp_path / "faces/anna/1.mp4")]
    calls = spy(monkeypatch, cropping, "crop_video", failing)
    with pytest.raises(InputError, match=r"anna/1 \(0 s\): it is damaged"):
        project.run(crop_mouths)
    failing.clear()
    assert project.run(crop_mouths) == unbroken
    assert sorted(Path(call).parent.name for call in calls) == ["anna", "anna", "ben"]


def test_links_that_dvc_watches_give_the_same_data_and_others_are_refused(own_split, tmp_path):
    (tmp_path / "whole").symlink_to(own_split)
    (parts := tmp_path / "parts").mkdir()
    for session in own_split.iterdir():
        (parts / session.name).symlink_to(session)
    with pytest.raises(InputError, match=r"session_0 is a link to a folder.*cp -rs"):
        Project(tmp_path / "a", parts).run(prepare)

    shutil.copytree(own_split, tmp_path / "files", copy_function=os.symlink)
    made = [Project(tmp_path / "a", tmp_path / name).run(prepare) for name in ("whole", "files")]
    whole, files = (one[Path(FINGERPRINTS)] for one in made)
    assert whole == files != b""
