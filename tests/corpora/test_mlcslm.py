import numpy as np
import pytest

from manyvoices.core.errors import InputError
from manyvoices.core.types import Segment
from manyvoices.core.varieties import language_of, variety_of
from manyvoices.corpora import mlcslm
from manyvoices.formats.mlcslm import read_label_file
from manyvoices.media.encode import write_flac, write_wav

LABELS = "0.5\t1.25\tO1\tGood morning.\n1.5\t2\tO2\tHello, you.\n"
SAID = (Segment("O1", 0.5, 1.25, "Good morning."), Segment("O2", 1.5, 2, "Hello, you."))


def add(folder, name, labels=LABELS):
    path = folder / name
    (write_flac if path.suffix == ".flac" else write_wav)(path, np.zeros(40_000, np.float32))
    if labels is not None:
        path.with_suffix(".txt").write_text(labels)


def test_the_longest_prefix_is_the_variety():
    assert variety_of("French_Canada_0040_002") == "French_Canada"
    assert variety_of("French_0040_002") == "French"
    assert language_of("Portuguese_Brazil_1") == "pt"
    assert variety_of("Thailand_trip") is language_of("Thailand_trip") is None


def test_every_spelling_gives_the_official_id(tmp_path):
    ids = {
        "English/British/1_phone.wav": "English_British_1_phone",
        "English_American/1_phone.WAV": "English_American_1_phone",
        "Indian/1_phone.flac": "English_Indian_1_phone",
        "French/0598/1_phone.wav": "French_1_phone",
        "French(Canada)/1_phone.wav": "French_Canada_1_phone",
        "spanish (mexico)/1_phone.wav": "Spanish_Mexico_1_phone",
        "Portuguese/Brazil/1_phone.wav": "Portuguese_Brazil_1_phone",
        "Thai/Thai_7.wav": "Thai_7",
        "mine/team call.wav": "team_call",
    }
    for name in ids:
        add(tmp_path / "Set_1/data", name)
    (tmp_path / "README.txt").write_text("About this corpus")
    recordings = mlcslm.read(tmp_path)
    assert sorted(one.id for one in recordings) == sorted(ids.values())
    assert {(one.duration, one.transcript) for one in recordings} == {(2.5, SAID)}
    assert mlcslm.read_labels(tmp_path) == dict.fromkeys(ids.values(), SAID)
    assert list(mlcslm.read_labels(tmp_path / "Set_1/data/English/British")) == [
        "English_British_1_phone"
    ]


def test_a_stem_twice_in_one_variety_keeps_both(tmp_path):
    add(tmp_path, "German/a/1.wav")
    add(tmp_path, "German/b/1.wav")
    assert [one.id for one in mlcslm.read(tmp_path)] == ["German_a_1", "German_b_1"]


def test_audio_may_lack_labels_but_labels_may_not_lack_audio(tmp_path):
    add(tmp_path, "Urdu/1.wav", None)
    assert mlcslm.read(tmp_path)[0].transcript is None
    (tmp_path / "Urdu/2.txt").write_text(LABELS)
    with pytest.raises(InputError, match=r"2\.txt has no audio"):
        mlcslm.read(tmp_path)
    with pytest.raises(InputError, match=r"1\.wav has no \.txt"):
        mlcslm.read_labels(tmp_path)


def test_a_damaged_file_is_named(tmp_path):
    (tmp_path / "1.wav").write_text("not sound")
    with pytest.raises(InputError, match=r"Cannot decode .*1\.wav"):
        mlcslm.read(tmp_path)


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + LABELS.replace("\n", "\r\n\r\n"),
        LABELS.replace("\t", "  "),
        LABELS.replace("O1", "01").replace("O2", "o2"),
        LABELS.replace(".5", ",5"),
    ],
)
def test_labels_as_people_save_them(tmp_path, text):
    (tmp_path / "1.txt").write_bytes(text.encode())
    assert read_label_file(tmp_path / "1.txt") == SAID


def test_no_line_is_skipped_in_silence(tmp_path, caplog):
    path = tmp_path / "1.txt"
    path.write_text("start\tend\tspeaker\ttext\n" + LABELS + "3\t3\tO1\tOh.\n4\t5\t\tBy nobody.\n")
    assert read_label_file(path) == SAID
    assert "line 1, 5: not" in caplog.text
    assert "line 4: it does not end after" in caplog.text
    path.write_text("0:01\t0:02\tO1\tHello\n")
    with pytest.raises(InputError, match="no readable utterance"):
        read_label_file(path)
