import shutil
from contextlib import nullcontext

import numpy as np
import pytest
import torch
from typer.testing import CliRunner

from manyvoices.avasr.checkpoint import save_model
from manyvoices.avasr.recogniser import Recogniser
from manyvoices.cli import app
from manyvoices.core.files import write_json
from manyvoices.corpora.face_video import read_face_video
from manyvoices.formats.mcorec import read_answers
from manyvoices.media.timeline import Media
from manyvoices.systems.mcorec import FORMAT, SETTINGS, McorecSystem, Stored
from manyvoices.systems.mcorec_settings import Settings
from manyvoices.tracking import registry
from tests import support
from tests.grouping.rooms import room
from tests.llm.server import ScriptedServer
from tests.media.videos import counting, film, numbers, portrait, tone

FACE = portrait()


@pytest.fixture(scope="module")
def transcribe(tmp_path_factory):
    model = tmp_path_factory.mktemp("model")
    save_model(model, support.tiny_model(), support.tiny_tokenizer())

    def run(*arguments):
        command = ["transcribe", *arguments, "--model", model, "--device", "cpu"]
        return CliRunner().invoke(app, [str(part) for part in command])

    return run


def test_a_phone_video_and_a_recording_each_get_a_folder(transcribe, split, tmp_path):
    sideways = [np.rot90(FACE)] * 24
    video = film(
        tmp_path / "my talk.mov", sideways, tone(0.8, 48_000), fps=30, rate=48_000, rotation=-90
    )
    result = transcribe(video, split / "session_0", "-o", tmp_path / "out")
    assert result.exit_code == 0, result.output
    assert read_answers(tmp_path / "out/my talk", ["spk_0"]).conversations == {"spk_0": 0}
    assert {path.name for path in (tmp_path / "out/session_0").iterdir()} == {
        path.name for path in (split / "session_0/labels").iterdir()
    }


@pytest.mark.parametrize(
    ("pictures", "sound", "cause"),
    [
        (counting(5), tone(0.2), "shows no face"),
        ([FACE] * 5, None, "has no sound"),
        ([FACE] * 5, np.zeros(3200, "f4"), "has no sound"),
    ],
)
def test_a_bad_video_is_explained_and_the_rest_go_on(transcribe, tmp_path, pictures, sound, cause):
    bad = film(tmp_path / "bad.mp4", pictures, sound)
    good = film(tmp_path / "good.mp4", [FACE] * 5, tone(0.2))
    result = transcribe(bad, good, "-o", tmp_path / "out")
    assert result.exit_code
    assert f"{bad} {cause}" in str(result.exception)
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["good"]


@pytest.mark.parametrize(
    ("step", "cause"), [("load", "model does not fit"), ("transcribe", "00000.mp4 ran out of")]
)
def test_a_lack_of_memory_is_explained(transcribe, clips, tmp_path, monkeypatch, step, cause):
    monkeypatch.setattr(McorecSystem, step, lambda *_, **__: torch.empty(1 << 58))
    result = transcribe(clips / "talker0/00000.mp4", "--cropped", "-o", tmp_path)
    assert cause in str(result.exception)


def test_an_output_that_cannot_be_written_is_refused_before_any_work(transcribe, clips):
    clip = clips / "talker0/00000.mp4"
    assert f"{clip} is a file" in str(transcribe(clip, "-o", clip / "out").exception)


def test_a_ready_made_crop_needs_no_face(transcribe, clips, tmp_path):
    result = transcribe(clips / "talker0/00000.mp4", "--cropped", "-o", tmp_path)
    assert result.exit_code == 0, result.output
    assert (tmp_path / "00000/spk_0.vtt").read_text().startswith("WEBVTT")


@pytest.mark.parametrize("way", ["folder", "other address", "allowed", "registered"])
def test_words_go_only_to_an_endpoint_that_the_user_chose(split, tmp_path, monkeypatch, way):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Recogniser, "recognise", lambda *_: room([2, 2], seconds=5).transcript)
    save_model(tmp_path, support.tiny_model(), support.tiny_tokenizer())
    with ScriptedServer() as server:
        grouping, judges = {"method": "joint", "judge": "llm"}, {"llm": {"llm": server.params()}}
        settings = Settings(decode={}, cues={}, grouping=grouping, judges=judges)
        write_json(tmp_path / SETTINGS, Stored(FORMAT, settings))
        allowed = {"other address": [f"{server.url}0"], "allowed": [f"{server.url}0", server.url]}
        options = [f"--allow-endpoint={url}" for url in allowed.get(way, [])]
        if way == "registered":
            found = nullcontext(registry.Located(tmp_path, "mcorec version 1", trusted=True))
            monkeypatch.setattr(registry, "locate", lambda *_: found)
        else:
            options += ["--model", str(tmp_path)]
        result = CliRunner().invoke(
            app, ["transcribe", str(split / "session_0"), "-o", "out", *options]
        )
    if way in ("allowed", "registered"):
        assert result.exit_code == 0, result.output
        assert server.asked
    else:
        assert str(result.exception).endswith(f"add --allow-endpoint {server.url}")
        assert not server.asked


def test_a_model_of_sound_is_refused_for_faces_with_the_way_out(split, tmp_path):
    command = ["transcribe", split / "session_0", "-o", tmp_path / "out", "--model", tmp_path]
    assert "--audio-only" in str(CliRunner().invoke(app, list(map(str, command))).exception)


def test_a_picture_shorter_than_its_sound_keeps_its_place(tmp_path):
    video = film(
        tmp_path / "a.mov", counting(4)[1:], tone(1), ticks=[10, 11, 12], options={"qp": "1"}
    )
    recording = read_face_video(video, None)
    assert (recording.duration, recording.audio[0].start) == (1, 0)
    assert numbers(Media(8).mouth(recording.speakers[0], 9, 14)) == [0, 1, 2, 3, 0]


def test_clashing_and_missing_inputs_are_refused(transcribe, split, tmp_path):
    (video := tmp_path / "session_0.mp4").touch()
    assert "named session_0" in str(transcribe(video, split, "-o", tmp_path).exception)
    assert "does not exist" in str(transcribe(tmp_path / "none.mp4", "-o", tmp_path).exception)


@pytest.mark.parametrize("way", ["video", "recording", "linked out", "linked labels"])
def test_labels_are_never_overwritten(transcribe, own_split, clips, tmp_path, way):
    source, out = own_split / "session_1", own_split / "session_0"
    labels = out / "labels"
    if way == "video":
        source = shutil.copy(clips / "talker0/00000.mp4", tmp_path / "labels.mp4")
    elif way == "recording":
        source = source.rename(own_split / "labels")
    elif way == "linked out":
        out = tmp_path
        (out / "session_1").symlink_to(labels)
    else:
        out, labels = tmp_path, (source / "labels").rename(tmp_path / "session_1")
        (source / "labels").symlink_to(labels)
    before = {path: path.read_bytes() for path in labels.iterdir()}
    assert "its own labels" in str(transcribe(source, "--cropped", "-o", out).exception)
    assert {path: path.read_bytes() for path in labels.iterdir()} == before
