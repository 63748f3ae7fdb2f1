"""Every corpus reader, on corpora as they lie on people's disks."""

import json
import os
import shutil
from dataclasses import replace

import numpy as np
import pytest

from manyvoices.core.errors import InputError
from manyvoices.core.limits import MAX_SECONDS, MAX_SPEAKERS
from manyvoices.core.types import AudioPiece, Recording, Segment, Span, Speaker
from manyvoices.corpora import mcorec, mlcslm
from manyvoices.corpora.dataset import SourceParams
from manyvoices.corpora.reading import read_corpus
from manyvoices.corpora.sound_files import sound_files
from manyvoices.formats.manifest import write_manifest
from manyvoices.media.encode import write_wav
from manyvoices.media.timeline import Media
from tests import support
from tests.corpora.test_avyt import write_shard
from tests.corpora.test_mcorec_ego import add_ego
from tests.media.videos import tone
from tests.messy import STORED, cut_off, decomposed, fingerprint
from tests.simulation.material import write_meetings

READERS = ["mcorec", "mcorec_ego", "lrs3", "avyt", "ami", "mlcslm", "manifest"]
LABELS = "0.1\t0.5\tO1\tGood morning.\n"
CALL = Recording(
    "a", 1, (AudioPiece("a.wav"),), (Speaker("A", Span(0, 1)),), (Segment("A", 0, 1, "hi"),)
)


@pytest.fixture(scope="module")
def corpora(tmp_path_factory, split, clips):
    root = tmp_path_factory.mktemp("corpora")
    for recording in shutil.copytree(split, root / "ego").iterdir():
        add_ego(recording, "spk_0", 0.2, [10])
    for number in range(3):
        video = (clips / f"talker{number}/0000{number}.mp4").read_bytes()
        fields = {"0.video": video, "0.label": b"RED CAT", "0.sample_id": b"main/anna/1"}
        write_shard(root / f"avyt/train-{number}.tar", fields)
        write_wav(sound := root / f"mlcslm/German/{number}.wav", tone(1 + number))
        sound.with_suffix(".txt").write_text(LABELS)
    write_meetings(root / "ami", count=2, teams=2)
    write_wav(root / "manifest/a.wav", tone(1))
    write_manifest(root / "manifest/manifest.jsonl", [replace(CALL, id=name) for name in "abc"])
    own = {"mcorec": split, "mcorec_ego": root / "ego", "lrs3": clips}
    return {reader: own.get(reader, root / reader) for reader in READERS}


def read(reader, path, **more):
    return SourceParams(reader=reader, path=path, **more).read()


def content(recordings):
    """All but the paths, and a little of what the first recording's paths lead to."""
    first = recordings[0]
    frames = [
        [
            (s.name, s.scored, s.conversation, t.first, t.stop, bool(t.activity_path))
            for t in s.tracks
        ]
        for one in recordings
        for s in one.speakers
    ]
    labels = [
        (one.id, one.duration, one.transcript, one.words, len(one.audio)) for one in recordings
    ]
    media = Media(4).audio(first, 10, 12), Media(4).mouth(first.speakers[0], 18, 20)
    return labels, frames, [np.ravel(part).tolist() for part in media]


@pytest.mark.parametrize("state", STORED)
@pytest.mark.parametrize("reader", READERS)
def test_the_state_of_a_corpus_changes_nothing(corpora, tmp_path, reader, state):
    messy = STORED[state](corpora[reader], tmp_path)
    assert content(read(reader, messy)) == content(read(reader, corpora[reader]))


@pytest.mark.parametrize("reader", READERS)
def test_nothing_is_written_in_a_corpus(corpora, tmp_path, reader):
    before = fingerprint(corpora[reader])
    others = [one.id for one in read(reader, corpora[reader])[1:]]
    assert support.prepared(tmp_path / "out", corpora[reader], reader, exclude=others).recordings
    assert fingerprint(corpora[reader]) == before


@pytest.mark.parametrize(
    ("reader", "damaged"),
    [
        ("mcorec", {"session_0": "session_0/metadata.json", "session_1": "*1/central_video.mp4"}),
        ("mcorec_ego", {"session_0": "*0/central_video.mp4", "session_1": "*1/*/*/ego*/*.json"}),
        ("lrs3", {"talker0/00000": "*/00000.mp4", "talker1/00005": "*/00005.mp4"}),
        ("avyt", {"train-0": "train-0.tar", "train-2": "train-2.tar"}),
        ("ami", {"DM1001a": "DM1001a/audio/*Array1-01.wav", "DM1002a": "*/words/DM1002a.A.*"}),
        ("mlcslm", {"German_0": "*/0.wav", "German_2": "*/2.wav"}),
    ],
)
def test_all_bad_files_are_named_at_once_and_can_be_excluded(corpora, tmp_path, reader, damaged):
    folder = shutil.copytree(corpora[reader], tmp_path / "corpus")
    files = {name: cut_off(next(folder.glob(pattern))) for name, pattern in damaged.items()}
    with pytest.raises(InputError, match=r"2 of .*`exclude`") as raised:
        read(reader, folder)
    for line, (name, file) in zip(str(raised.value).splitlines()[1:], files.items(), strict=True):
        assert line.startswith(f"  {name}: ")
        assert str(file) in line
    with pytest.raises(InputError, match="1 of "):
        read(reader, folder, exclude=list(damaged)[:1])
    rest = [
        one.id for one in read(reader, corpora[reader]) if not one.id.startswith(tuple(damaged))
    ]
    assert [one.id for one in read(reader, folder, exclude=list(damaged))] == rest


@pytest.mark.parametrize("reader", READERS)
def test_an_empty_or_absent_split_is_named(tmp_path, reader):
    (tmp_path / ".DS_Store").touch()
    for folder in (tmp_path, tmp_path / "absent"):
        with pytest.raises(InputError, match=str(folder)):
            read(reader, folder)


@pytest.mark.parametrize("reader", ["mcorec", "lrs3", "ami", "mlcslm"])
def test_a_link_to_a_disk_that_is_not_mounted_is_named(corpora, tmp_path, reader):
    folder = STORED["linked parts"](corpora[reader], tmp_path)
    (folder / "more").symlink_to(tmp_path / "unmounted")
    with pytest.raises(InputError, match="more links to nothing"):
        read(reader, folder)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"id": "a"}, "has 2 recordings of this id"),
        ({"id": "../up"}, "is no file name"),
        ({"id": "/root"}, "is no file name"),
        ({"audio": (AudioPiece("/a.wav"),)}, "outside"),
        ({"audio": (AudioPiece("../a.tar#bytes=0-9"),)}, "outside"),
        ({"audio": (AudioPiece("a\0.wav"),)}, "outside"),
        ({"duration": MAX_SECONDS + 1}, "the limits are"),
        ({"duration": 1234.5}, "has nan s"),
        ({"transcript": (Segment("A", 0, 1234.5, "hi"),)}, "a time that is no number"),
        ({"transcript": (Segment("B", 0, 1, "hi"),)}, "B has words but is no speaker"),
        ({"speakers": CALL.speakers * 2}, "two speakers of one name"),
        ({"speakers": (Speaker("A", Span(-1, 1)),)}, "starts before 0"),
    ],
)
def test_a_bad_recording_in_a_manifest_is_named(tmp_path, changes, cause):
    bad = replace(CALL, **{"id": "b"} | changes)
    write_manifest(file := tmp_path / "manifest.jsonl", [CALL, bad])
    file.write_text(file.read_text().replace("1234.5", "NaN"))
    with pytest.raises(InputError, match=f"{bad.id}: .*{cause}"):
        read("manifest", tmp_path)
    assert bad.id not in [one.id for one in read("manifest", tmp_path, exclude=[bad.id])]


def test_a_users_own_reader_needs_to_know_nothing_of_faults(tmp_path):
    assert read_corpus(lambda _: [CALL, replace(CALL, id="b")], tmp_path, ["b"]) == [CALL]
    with pytest.raises(InputError, match="holds no recording"):
        read_corpus(lambda _: [], tmp_path)


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("metadata.json", '"spk_1"', '"spk_0"', "'spk_0' is there twice"),
        ("metadata.json", '"spk_1"', '"../spk_1"', "is no file name"),
        ("metadata.json", '"end": ', '"end": Infinity, "was": ', "the limits are"),
        ("metadata.json", '"end": ', '"end": NaN, "was": ', "the uem of spk_0"),
        ("labels/speaker_to_cluster.json", "{", '{"spk_0": 7,', "'spk_0' is there twice"),
        ("speakers/spk_0/central_crops/track_00.json", '"frame_end": ', '"frame_end": -', "frame"),
    ],
)
def test_a_fault_in_mcorecs_json_is_named(own_split, name, old, new, cause):
    file = own_split / "session_0" / name
    file.write_text(file.read_text().replace(old, new))
    with pytest.raises(InputError, match=f"{file}.*{cause}"):
        mcorec.read(own_split)


def test_times_past_the_end_are_named(own_split, clips, tmp_path, caplog):
    metadata = json.loads((file := own_split / "session_0/metadata.json").read_text())
    metadata["spk_0"]["central"]["uem"]["end"] = 99
    file.write_text(json.dumps(metadata))
    mcorec.read(own_split)
    assert f"{file}: a uem ends at 99.0 s, but central_video.mp4 has only 10.0 s" in caplog.text
    label = shutil.copytree(clips / "talker0", tmp_path / "lrs3/anna") / "00000.txt"
    label.write_text("Text: RED\n\nWORD START END\nRED 100 420\n")
    with pytest.raises(InputError, match=r"00000\.txt has words until 420 s"):
        read("lrs3", tmp_path / "lrs3")


def test_too_many_speakers_are_refused_by_the_reader(tmp_path):
    write_wav(tmp_path / "a.wav", tone(1))
    (tmp_path / "a.txt").write_text("".join(f"0\t1\tP{n}\thi\n" for n in range(MAX_SPEAKERS + 1)))
    for reader in (mlcslm.read, mlcslm.read_labels):
        with pytest.raises(InputError, match=r"a\.txt: a has 1 s and 65 speakers"):
            reader(tmp_path)


def test_an_empty_label_file_is_named(tmp_path, caplog):
    write_wav(tmp_path / "a.wav", tone(1))
    (tmp_path / "a.txt").touch()
    assert mlcslm.read(tmp_path)[0].transcript == ()
    assert "a.txt is empty" in caplog.text


def test_a_name_from_macos_is_the_name_that_people_type(tmp_path):
    write_wav(sound := tmp_path / decomposed("café.wav"), tone(1))
    (tmp_path / "café.txt").write_text(LABELS)
    assert [(one.id, len(one.transcript)) for one in read("mlcslm", tmp_path)] == [("café", 1)]
    assert sound_files(tmp_path) == sound_files(sound) == {"café": sound}
    assert not read("mlcslm", tmp_path, exclude=[sound.stem])
    write_manifest(tmp_path / "manifest.jsonl", [replace(CALL, audio=(AudioPiece("café.wav"),))])
    assert read("manifest", tmp_path)[0].audio[0].path == str(sound)


def test_a_name_in_an_old_encoding_is_refused(tmp_path):
    try:
        write_wav(tmp_path / os.fsdecode(b"caf\xe9.wav"), tone(1))
    except OSError:
        pytest.skip("this file system takes only UTF-8 names")
    with pytest.raises(InputError, match=r"caf.*is not UTF-8\. Rename"):
        read("mlcslm", tmp_path)


def test_a_shard_cannot_have_a_clip_twice_or_name_one_outside(clips, tmp_path):
    video = (clips / "talker0/00000.mp4").read_bytes()
    fields = {"video": video, "label": b"RED", "sample_id": b"a"}
    members = {f"{key}.{field}": x for key in ("0", "./0", "../1") for field, x in fields.items()}
    with pytest.raises(InputError, match=r"(?s)no file name.*has 0\.video.* twice"):
        read("avyt", write_shard(tmp_path / "train.tar", members))
