import json
import re
import shlex
import shutil
from dataclasses import replace
from pathlib import Path

import lhotse
import numpy as np
import pytest
import soxr
from lhotse import CutSet

import manyvoices
from manyvoices import InputError
from manyvoices.core.types import Segment, Span
from manyvoices.corpora import lhotse as reader
from manyvoices.corpora import mcorec, seglst
from manyvoices.corpora.dataset import SourceParams
from manyvoices.corpora.languages import language_code
from manyvoices.corpora.references import read_references
from manyvoices.formats.mlcslm import write_label_file
from manyvoices.formats.questions import recording_at
from manyvoices.formats.seglst import write_seglst
from manyvoices.formats.stm import write_stm
from manyvoices.media.sound import sound_of
from manyvoices.media.timeline import Media, recording_audio
from manyvoices.scoring.tcpmer import score_transcripts
from tests.corpora.talks import SENTENCES, sound, write_split
from tests.messy import STORED
from tests.support import prepared, run

DEV = Path("dev")


@pytest.fixture(scope="module")
def written(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lhotse")
    return folder, *write_split(folder, suffix=".jsonl")


@pytest.fixture
def corpus(written, tmp_path, monkeypatch):
    """A copy as DEV, whose manifests still name the original's place."""
    monkeypatch.chdir(tmp_path)
    shutil.copytree(written[0], DEV)
    return written[1:]


def as_cuts(cuts):
    for file in DEV.glob("*.jsonl"):
        file.unlink()
    CutSet.from_cuts(cuts).to_file(DEV / "cuts.jsonl.gz")


def edit(name, old, new):
    text = (DEV / name).read_text()
    assert old in text
    (DEV / name).write_text(text.replace(old, new, 1))


def assert_same(recording, cut):
    """As Lhotse hears and reads it."""
    theirs = soxr.resample(cut.load_audio().mean(axis=0), cut.sampling_rate, 16_000)
    ours = recording_audio(recording)
    assert (recording.id, recording.duration) == (
        re.sub("[ /]", "_", cut.id),
        pytest.approx(cut.duration, abs=1e-3),
    )
    assert np.abs(ours[: len(theirs)] - theirs)[200:-200].max() < 2e-3
    window = Media(0).audio(recording, 7, 20)
    assert np.abs(window - ours[7 * 640 : 20 * 640]).max() < 1e-4
    with sound_of(recording) as heard:
        assert np.abs(heard.during(Span(0.5, 1)) - ours[8000:16_000]).max() < 1e-4
    assert [(s.speaker, s.text, s.start, s.end) for s in recording.transcript] == [
        (s.speaker, s.text, pytest.approx(s.start), pytest.approx(s.end))
        for s in sorted(cut.supervisions, key=lambda s: s.start)
    ]


def whole_cuts(recordings, supervisions):
    cuts = CutSet.from_manifests(recordings=recordings, supervisions=supervisions)
    return [cut.with_id(cut.recording_id) for cut in cuts]


@pytest.mark.parametrize("suffix", [".jsonl.gz", ".jsonl", ".json", ".json.gz"])
def test_recordings_and_supervisions_read_as_lhotse_reads_them(tmp_path, suffix):
    cuts = whole_cuts(*write_split(tmp_path, suffix=suffix))
    found = reader.read(tmp_path)
    for recording, cut in zip(found, cuts, strict=True):
        assert_same(recording, cut)
    assert [(one.language, len(one.speakers)) for one in found] == [("de", 1), ("fr", 2), ("de", 3)]
    assert read_references(tmp_path / f"supervisions{suffix}") == read_references(tmp_path)
    assert read_references(tmp_path) == {one.id: one.transcript for one in found}


def test_cuts_keep_their_offsets_and_channels(corpus):
    mono, stereo, meeting = whole_cuts(*corpus)
    cuts = [
        mono.truncate(duration=1.9),
        stereo.truncate(offset=1.87, duration=2),
        stereo.to_mono()[1].truncate(offset=0.33, duration=4),
        replace(meeting, channel=[0, 2], supervisions=[]).truncate(offset=3.3),
        meeting.to_mono()[1],
    ]
    as_cuts(cuts := [cut.with_id(f"cut/{number}") for number, cut in enumerate(cuts)])
    for recording, cut in zip(reader.read(DEV), cuts, strict=True):
        assert recording_at(f"{recording.id}.wav") == recording.id
        assert_same(recording, cut)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda cut: cut.pad(duration=9), "MixedCut"),
        (lambda cut: cut.perturb_volume(2), "changed by Volume"),
        (lambda cut: cut.truncate(offset=1.4), "not all its words are heard"),
        (lambda cut: replace(cut, channel=4), r"takes channels \[4\] of \[0\]"),
    ],
)
def test_a_cut_that_would_be_misheard_is_refused(corpus, change, cause):
    as_cuts([change(whole_cuts(*corpus)[0])])
    with pytest.raises(InputError, match=cause):
        reader.read(DEV)


@pytest.mark.parametrize("kind", ["command", "url"])
def test_only_files_are_read_and_the_rest_can_be_excluded(corpus, written, kind):
    edit("recordings.jsonl", '"file"', f'"{kind}"')
    source = {"command": "touch ran", "url": (DEV / "audio/mono.wav").resolve().as_uri()}[kind]
    edit("recordings.jsonl", str(written[0] / "audio/mono.wav"), source)
    with pytest.raises(InputError, match=f"call_0: its source is of the type {kind}"):
        reader.read(DEV)
    assert not Path("ran").exists()
    assert len(SourceParams(reader="lhotse", path=DEV, exclude=["call_0"]).read()) == 2


@pytest.mark.parametrize(
    ("file", "old", "new", "cause"),
    [
        ("supervisions", '"recording_id": "call 0"', '"recording_id": "x"', "supervisions of x"),
        ("supervisions", '"start": 0.5', '"start": "soon"', "supervisions.jsonl, line 1: start"),
        ("supervisions", '"text"', '"said"', "call_0-0 has no text"),
        ("supervisions", '"meeting 0-1"', '"meeting 0-0"', "meeting_0-0 twice"),
        ("recordings", '"duration": 6.0', '"duration": 9.0', r"has 6.0 s, and the manifest needs"),
        ("recordings", "mono.wav", "gone.wav", "gone.wav does not exist"),
        ("recordings", "}\n", "\n", "recordings.jsonl, line 1"),
    ],
)
def test_a_faulty_manifest_is_explained(corpus, file, old, new, cause):
    edit(f"{file}.jsonl", old, new)
    with pytest.raises(InputError, match=cause):
        reader.read(DEV)


def test_two_splits_in_one_folder_are_never_merged(corpus):
    for number, part in enumerate(corpus[1].split(2)):
        part.to_file(DEV / f"supervisions.{number:03}.jsonl.gz")
    (DEV / "supervisions.jsonl").unlink()
    assert sum(len(one.transcript) for one in reader.read(DEV)) == 6
    (DEV / "supervisions.001.jsonl.gz").rename(DEV / "supervisions_test.jsonl.gz")
    with pytest.raises(InputError, match="each split a folder"):
        reader.read(DEV)


@pytest.mark.parametrize("state", [state for state in STORED if state != "linked parts"])
def test_the_state_of_a_folder_changes_nothing(corpus, tmp_path, state):
    (scratch := tmp_path / "scratch").mkdir()
    messy, clean = (reader.read(one) for one in (STORED[state](DEV.resolve(), scratch), DEV))
    assert [replace(one, audio=()) for one in messy] == [replace(one, audio=()) for one in clean]


def test_a_cut_off_archive_is_named(corpus):
    as_cuts(whole_cuts(*corpus))
    file = DEV / "cuts.jsonl.gz"
    file.write_bytes(file.read_bytes()[:-20])
    with pytest.raises(InputError, match=r"Cannot unpack dev/cuts\.jsonl\.gz"):
        reader.read(DEV)


@pytest.mark.parametrize("way", ["outside", "linked folder", "namesake"])
def test_audio_that_dvc_would_not_watch_is_refused_with_a_command_that_mends_it(
    corpus, written, way
):
    shutil.rmtree(DEV / "audio")
    if way == "linked folder":
        (DEV / "audio").symlink_to(written[0] / "audio")
    elif way == "namesake":
        sound(DEV / "mono.wav", seed=9)
    with pytest.raises(InputError, match="DVC would not notice") as raised:
        reader.read(DEV)
    (DEV / "audio").unlink(missing_ok=True)
    run(*shlex.split("cp " + str(raised.value).partition(": cp ")[2].partition("\n")[0]))
    assert reader.read(DEV)[0].audio[0].path == "dev/audio/mono.wav"


def test_an_export_is_valid_for_lhotse_and_reads_back(corpus):
    before = prepared(Path("prepared"), DEV, "lhotse").recordings
    assert manyvoices.export("prepared", "out").supervisions == 6
    manifests = [lhotse.load_manifest(f"out/{n}.jsonl.gz") for n in ("recordings", "supervisions")]
    lhotse.validate_recordings_and_supervisions(*manifests, read_data=True)
    for recording, cut in zip(before, whole_cuts(*manifests), strict=True):
        assert_same(recording, cut)
    after = reader.read(Path("out").rename("moved"))
    assert [replace(one, audio=()) for one in after] == [replace(one, audio=()) for one in before]
    with pytest.raises(InputError, match="moved exists"):
        manyvoices.export(DEV, "moved")


def test_the_sound_of_videos_is_exported_with_conversations(split, tmp_path):
    manyvoices.export(split, tmp_path, "mcorec")
    cuts = whole_cuts(*map(lhotse.load_manifest, sorted(tmp_path.glob("*.gz"))))
    for recording, cut in zip(mcorec.read(split), cuts, strict=True):
        said = sorted(recording.transcript, key=lambda segment: segment.start)
        assert_same(replace(recording, transcript=said), cut)
        assert {one.speaker: one.conversation for one in cut.supervisions} == {
            one.name: one.conversation for one in recording.speakers
        }


@pytest.fixture
def talks(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    sound(DEV / "wav/my talk.WAV")
    sound(DEV / "wav/b.flac")
    return {
        name: tuple(Segment(f"s{n}", n, n + 1.5, text) for n in range(4))
        for name, text in zip(("my talk", "b"), SENTENCES.values(), strict=True)
    }


@pytest.mark.parametrize(("write", "name"), [(write_seglst, "a.json"), (write_stm, "text/a.STM")])
def test_audio_with_seglst_or_stm_gets_its_language_from_the_words(talks, caplog, write, name):
    write(DEV / name, talks)
    found = seglst.read(DEV)
    assert [(one.language, one.transcript) for one in found] == [
        ("fr", talks["b"]),
        ("de", talks["my talk"]),
    ]
    assert "by their words: 1 fr, 1 de" in caplog.text
    assert read_references(DEV) == {one.id: one.transcript for one in found}
    (DEV / "languages.json").write_text(json.dumps({"*": "Dutch", "b": "pt-BR"}))
    assert [one.language for one in seglst.read(DEV)] == ["pt", "nl"]


def test_words_without_audio_and_words_given_twice_are_named(talks):
    write_seglst(DEV / "a.json", talks | {"lost": talks["b"]})
    with pytest.raises(InputError, match="lost: dev has words for it, but no lost"):
        seglst.read(DEV)
    write_stm(DEV / "hyp.stm", talks)
    with pytest.raises(InputError, match="both have"):
        read_references(DEV)


def test_nists_marks_are_no_words(tmp_path):
    lines = ["a 1 x 0 1 <o,f0,male> <laugh> yes", "a 1 gap 1 2 IGNORE_TIME_SEGMENT_IN_SCORING"]
    (tmp_path / "a.stm").write_text("\n".join(lines))
    assert read_references(tmp_path / "a.stm") == {"a": (Segment("x", 0, 1, "<laugh> yes"),)}


def test_a_hypothesis_among_label_files_is_not_the_reference(talks):
    write_label_file(DEV / "wav/b.txt", said := (Segment("O1", 0, 1, "yes"),))
    write_stm(DEV / "hyp.stm", talks)
    (DEV / "notes.json").write_text("{ no JSON")
    (DEV / "wav/my talk.WAV").unlink()
    assert read_references(DEV) == {"b": said}


def test_unspaced_scripts_are_scored_by_character_under_any_id():
    said, heard = (
        {"会议": (Segment("a", 0, 2, text),)} for text in ("今天天气 nice", "今天天汽 nice")
    )
    assert score_transcripts(said, heard).metrics["tcpmer"].value == 1 / 5


@pytest.mark.parametrize(
    ("code", "names"),
    [
        ("en", ["English", "EN", "en-US", "en_GB", "eng", "english"]),
        ("zh", ["Chinese", "Mandarin", "cmn", "zh-Hans", "Mandarin Chinese"]),
        (None, ["", "unknown", "??"]),
    ],
)
def test_a_language_has_one_code(code, names):
    assert {language_code(name) for name in names} == {code}
