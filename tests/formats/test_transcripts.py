import json

import meeteval
import pytest
import webvtt

from manyvoices.core.errors import InputError
from manyvoices.core.types import Segment
from manyvoices.formats.transcripts import WRITERS, read_transcripts

CALL = (
    Segment("A", 0.5, 2, "Is 1 < 2 & so on?"),
    Segment("A", 2.5, 3, "今日は"),
    Segment("B", 3599.9996, 3601.25, "Yes --> <b>it is</b>"),
)


def written(folder, form, transcript=CALL):
    path = folder / f"call{WRITERS[form].suffix}"
    WRITERS[form].write(path, {"call": transcript})
    return path


@pytest.mark.parametrize("form", ["stm", "seglst"])
def test_what_is_written_is_read_back(tmp_path, form):
    assert read_transcripts(written(tmp_path, form)) == {"call": CALL}


def test_meeteval_reads_our_stm(tmp_path):
    rows = meeteval.io.load(written(tmp_path, "stm")).to_seglst()
    assert [(row["speaker"], row["words"]) for row in rows] == [(s.speaker, s.text) for s in CALL]


def test_rttm_holds_durations(tmp_path):
    rows = meeteval.io.load(written(tmp_path, "rttm")).to_seglst()
    assert [float(row["end_time"]) for row in rows] == pytest.approx([s.end for s in CALL])


def test_spaces_and_line_breaks_cannot_break_a_line_format(tmp_path):
    path = written(tmp_path, "stm", (Segment("Ann Lee", 0, 1, "one\n\ntwo"),))
    assert read_transcripts(path) == {"call": (Segment("Ann_Lee", 0, 1, "one two"),)}


def test_subtitles_name_speakers_and_keep_text_as_text(tmp_path):
    path = written(tmp_path, "vtt", CALL[::-1])
    assert [cue.voice for cue in webvtt.read(path)] == ["A", "A", "B"]
    assert "01:00:00.000 --> 01:00:01.250\n<v B>Yes --&gt; &lt;b&gt;it is" in path.read_text()
    cues = webvtt.from_srt(written(tmp_path, "srt"))
    assert [(cue.start, cue.text[:6]) for cue in cues][::2] == [
        ("00:00:00.500", "A: Is "),
        ("01:00:00.000", "B: Yes"),
    ]
    assert written(tmp_path, "txt").read_text().split("\n\n") == [
        "[00:00:00] A: Is 1 < 2 & so on? 今日は",
        "[01:00:00] B: Yes --> <b>it is</b>\n",
    ]


def test_seglst_from_other_tools(tmp_path):
    path = tmp_path / "hyp.json"
    row = {"session_id": 7, "speaker": 0, "start_time": "1.50", "end_time": 2, "words": "hi"}
    path.write_text(json.dumps([row | {"confidence": 1}]))
    assert read_transcripts(path) == {"7": (Segment("0", 1.5, 2, "hi"),)}
    for end, fault in (("1", "ends before it starts"), ("nan", "end_time")):
        path.write_text(json.dumps([row | {"end_time": end}]))
        with pytest.raises(InputError, match=fault):
            read_transcripts(path)


@pytest.mark.parametrize("line", ["call A 0 1 no channel", "call 1 A 2 1 backwards"])
def test_a_bad_stm_line_is_named(tmp_path, line):
    (tmp_path / "hyp.stm").write_text(f";; a comment\n{line}\n")
    with pytest.raises(InputError, match="line 2"):
        read_transcripts(tmp_path / "hyp.stm")
