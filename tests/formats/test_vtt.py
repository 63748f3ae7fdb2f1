import pytest
from hypothesis import given
from hypothesis import strategies as st

from manyvoices.core.errors import InputError
from manyvoices.core.types import Segment
from manyvoices.formats.vtt import read_vtt, write_vtt

CLEAN = (
    "WEBVTT\n\n00:00:01.250 --> 00:00:02.500\nHello there.\n\n00:01:03.000 --> 00:01:04.001\nBye\n"
)
CUES = (Segment("a", 1.25, 2.5, "Hello there."), Segment("a", 63.0, 64.001, "Bye"))


def read(tmp_path, text):
    (tmp_path / "a.vtt").write_bytes(text.encode())
    return read_vtt(tmp_path / "a.vtt", "a")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        "\n\nMy transcript\n" + CLEAN + "\n\n\n",
        CLEAN.replace("WEBVTT", "webvtt - talk\nKind: captions"),
        CLEAN.replace("\n\n", "\n"),
        CLEAN.replace("\n\n", "\n \n"),
        CLEAN.replace("\n\n", "\n\n\n\n"),
        CLEAN.replace("01.250", "01,250"),
        CLEAN.replace("00:00:01", "00:01"),
        CLEAN.replace("02.500", "02.500 align:start"),
        CLEAN.replace("\n\n00:01", "\n\nNOTE checked\nby ear\n\ncue 2\n00:01"),
        CLEAN.replace("Hello there", "<v Ann>Hello\n<i>there</i>"),
        CLEAN.replace("Hello there", "Hello&nbsp;th&#101;re"),
    ],
)
def test_files_as_people_save_them_give_the_same_cues(tmp_path, text, caplog):
    assert read(tmp_path, text) == CUES
    assert not caplog.records


def test_what_is_skipped_is_reported_by_line(tmp_path, caplog):
    assert read(tmp_path, CLEAN + "\nstray\n\n00:02:00 --> soon\nlost words\n") == CUES
    assert "a.vtt: skipped line 9, 11, 12" in caplog.text
    assert read(tmp_path, CLEAN + "\n00:02:00.000 --> 00:02:01.000\n") == CUES
    assert "a.vtt: skipped the cue at line 9, which has no text" in caplog.text
    assert read(tmp_path, CLEAN + "\n00:02:75.000 --> 00:02:76.000\nlost words\n") == CUES
    assert "a.vtt: skipped line 10" in caplog.text


@pytest.mark.parametrize(
    ("text", "cause"), [("", "no WEBVTT line"), ("WEBVTT\n\n1.0 --> 2.0\nhi\n", "no readable cue")]
)
def test_a_file_that_would_be_misread_is_refused(tmp_path, text, cause):
    with pytest.raises(InputError, match=rf"a\.vtt has {cause}"):
        read(tmp_path, text)


def test_another_encoding_is_named(tmp_path):
    (tmp_path / "a.vtt").write_text(CLEAN, encoding="utf-16")
    with pytest.raises(InputError, match="Save it as UTF-8"):
        read_vtt(tmp_path / "a.vtt", "a")


WORDS = st.lists(
    st.sampled_from(["NOTE", "WEBVTT", "é", "25", "$10", "&", "&lt;"]), min_size=1
).map(" ".join)


@given(st.lists(st.tuples(st.integers(0, 10**7), st.integers(0, 10**4), WORDS), max_size=5))
def test_written_cues_read_back_exactly(tmp_path_factory, rows):
    path = tmp_path_factory.getbasetemp() / "round-trip.vtt"
    cues = tuple(Segment("a", ms / 1000, (ms + length) / 1000, text) for ms, length, text in rows)
    write_vtt(path, cues)
    assert read_vtt(path, "a", as_scored=True) == cues
