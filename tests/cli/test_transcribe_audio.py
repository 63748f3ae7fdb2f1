import re

import numpy as np
import pytest
import soxr
from typer.testing import CliRunner

import manyvoices
from manyvoices.api import transcribe_audio
from manyvoices.cli import app
from manyvoices.core.errors import InputError
from manyvoices.formats.mlcslm import write_label_file
from manyvoices.formats.transcripts import WRITERS, read_transcripts
from manyvoices.media import sound
from manyvoices.media.decode import read_audio
from manyvoices.media.encode import write_wav
from manyvoices.simulation.room import room_noise
from tests.longform.spoken import WHISPER, conversation
from tests.media.videos import counting, film, tone


def transcribe(*arguments, model=WHISPER):
    command = ["transcribe", *arguments, "--model", model, "--device", "cpu"]
    return CliRunner().invoke(app, [str(part) for part in command])


def test_a_folder_gets_every_format_and_a_bad_file_stops_nothing(tmp_path, caplog):
    samples, _ = conversation()
    stereo = np.stack([soxr.resample(samples, 16_000, 44_100)] * 2)
    film(tmp_path / "in/deep/my talk.m4a", [], stereo, rate=44_100)
    write_wav(tmp_path / "in/hum.wav", room_noise(80_000, -20, np.random.default_rng(0)))
    write_wav(tmp_path / "in/hiss.wav", room_noise(80_000, -50, np.random.default_rng(1)))
    write_wav(tmp_path / "in/empty.wav", samples[:0])
    (tmp_path / "in/bad.mp3").write_text("no sound")
    (tmp_path / "in/film.mp4").touch()
    result = transcribe(tmp_path / "in", "-o", tmp_path / "out")

    assert "bad.mp3" in str(result.exception)
    assert "hum.wav: no speech was found" in caplog.text
    assert "hiss.wav: no speech was found" in caplog.text
    assert "film.mp4" in caplog.text
    assert {path.name for path in (tmp_path / "out").iterdir()} == {
        name + writer.suffix
        for name in ("my_talk", "hum", "hiss", "empty")
        for writer in WRITERS.values()
    }
    assert read_transcripts(tmp_path / "out/hum.json") == {}
    man, woman = read_transcripts(tmp_path / "out/my_talk.json")["my_talk"]
    assert (man.speaker, woman.speaker) == ("spk_0", "spk_1")
    assert "boats" in man.text
    assert "dogs" in woman.text


def test_a_quiet_video_can_be_taken_as_sound_with_a_bound_on_speakers(tmp_path):
    video = film(tmp_path / "talk.mp4", counting(3), conversation()[0] / 100)
    options = ["--audio-only", "--max-speakers", 1, "--language", "EN", "-f", "stm"]
    result = transcribe(video, "-o", tmp_path / "out", *options)
    assert result.exit_code == 0, result.output
    (file,) = (tmp_path / "out").iterdir()
    assert [one.speaker for one in read_transcripts(file)["talk"]] == ["spk_0", "spk_0"]


def test_outside_a_project_a_published_model_is_used_and_named(tmp_path, monkeypatch, caplog):
    assert re.fullmatch("openai/whisper-small@[0-9a-f]{40}", transcribe_audio.PUBLISHED)
    monkeypatch.setattr(transcribe_audio, "PUBLISHED", WHISPER)  # a sixth of the download
    monkeypatch.chdir(tmp_path)
    write_wav(tmp_path / "talk.wav", conversation()[0])
    (tmp_path / "bad.wav").write_text("no sound")
    with pytest.raises(
        manyvoices.IncompleteError, match=r"1 of 2 recordings.\s+.*bad.wav"
    ) as raised:
        manyvoices.transcribe(["talk.wav", "bad.wav"], language="en", device="cpu")

    (talk,) = raised.value.done.values()
    assert talk.model == WHISPER
    assert "boats" in talk.segments[0].text
    assert "published openai/whisper-tiny. Its first use downloads" in caplog.text
    assert {path.name for path in tmp_path.iterdir()} == {"talk.wav", "bad.wav"}
    with pytest.raises(InputError, match="No longform model is registered"):
        manyvoices.transcribe("talk.wav", model="champion")


@pytest.mark.parametrize("label", ["in/talk.txt", "in/talk.stm", "withheld/talk.txt"])
def test_labels_are_never_overwritten(tmp_path, label):
    write_wav(tmp_path / "in/talk.wav", tone(1))
    write_label_file(label := tmp_path / label, conversation()[1])
    before = label.read_bytes()
    result = transcribe(tmp_path / "in/talk.wav", "-o", label.parent)
    assert "own labels" in str(result.exception)
    assert label.read_bytes() == before


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["-f", "pdf"], "no format pdf"),
        (["--min-speakers", 3, "--max-speakers", 2], "is more than"),
    ],
)
def test_bad_options_are_refused_before_a_model_is_sought(tmp_path, options, cause):
    write_wav(tmp_path / "talk.wav", tone(1))
    result = transcribe(tmp_path / "talk.wav", "-o", tmp_path / "out", *options, model="none")
    assert cause in str(result.exception)


def test_spooled_sound_is_the_files_own_up_to_the_limit(tmp_path, monkeypatch):
    file = film(tmp_path / "a.flac", [], tone(9, 48_000), rate=48_000, codecs=(None, "flac"))
    whole = read_audio(file)
    with sound.spooled(file) as spooled:
        assert spooled.length == len(whole)
        assert np.array_equal(spooled.read(60_001, 140_000), whole[60_001:140_000])
        assert np.array_equal(spooled.read(3, 9), whole[3:9])
    monkeypatch.setattr("manyvoices.media.decode.MAX_SECONDS", 8)
    assert "the limit" in str(transcribe(file, "-o", tmp_path / "out").exception)
