"""Every reader of text gives the clean file's result, or names the file and the cause."""

import json
import os

import pytest
import webvtt
from hypothesis import given
from hypothesis import strategies as st

from manyvoices.core.errors import InputError
from manyvoices.core.limits import MAX_LABEL_BYTES, MAX_TEXT_BYTES
from manyvoices.core.params import read_yaml
from manyvoices.core.questions import Answer, Question
from manyvoices.core.types import Hypothesis, Segment, Track
from manyvoices.corpora.activity import read_activity
from manyvoices.corpora.lrs3 import read_label
from manyvoices.formats import mcorec
from manyvoices.formats.answers import read_answers, write_answers
from manyvoices.formats.manifest import read_manifest
from manyvoices.formats.mlcslm import read_label_file
from manyvoices.formats.questions import read_questions
from manyvoices.formats.transcripts import WRITERS, read_transcripts
from manyvoices.formats.vtt import read_vtt, write_vtt
from manyvoices.scoring.normalise import scored_words
from tests.messy import SAVED, decimal_commas, decomposed

ENTRY = {"session_id": "café", "speaker": "A", "start_time": 0.5, "end_time": 1.25, "words": "hi"}
ASKED = {"session_id": "café", "question_stem": "Who?", "options": ["I", "You"], "answer": "B"}
FILES = {  # name: its reader, and a clean text
    "a.vtt": (lambda path: read_vtt(path, "A"), "WEBVTT\n\n00:00.5 --> 00:01.25\nhi there\n"),
    "a.stm": (read_transcripts, "café 1 A 0.5 1.25 hi there\ncafé 1 B 2 3 no\n"),
    "a.rttm": (read_transcripts, "SPEAKER café 1 0.5 1.25 <NA> <NA> A <NA> <NA>\n"),
    "a.json": (read_transcripts, json.dumps([ENTRY], indent=1, ensure_ascii=False) + "\n"),
    "labels.txt": (read_label_file, '0.5\t1.25\tO1\thi there\n2\t3\tO2\tno, "Jo"\n'),
    "clip.txt": (lambda path: read_label(path, "A"), "Text:  HI\n\nWORD START END\nHI 0.5 1.25\n"),
    "answers.txt": (read_answers, "café Q001 B\ncafé Q002 A\n"),
    "questions.jsonl": (read_questions, f"{json.dumps(ASKED, ensure_ascii=False)}\n" * 2),
    "asd.json": (lambda path: read_activity(Track("", 0, 2, str(path))), '{"0": 0.5,\n"1": 2}\n'),
    "manifest.jsonl": (
        read_manifest,
        '{"format": 1}\n{"id": "a", "duration": 0.5, "audio": [], "speakers": []}\n',
    ),
    "params.yaml": (read_yaml, "out: here\nrates:\n  lora: 0.5\n"),
}
TYPED = {  # what else may differ, and in which files
    "tabs": (lambda text: text.replace(" ", "\t"), "a.vtt a.stm a.rttm clip.txt answers.txt"),
    "spaces": (lambda text: text.replace("\t", "   "), "labels.txt"),
    "quoted": (lambda text: text.replace('no, "Jo"', '"no, ""Jo"""'), "labels.txt"),
    "decimal commas": (decimal_commas, "a.vtt a.stm a.rttm labels.txt clip.txt"),
    "title": (lambda text: "Call of 3 May\n" + text, "a.vtt labels.txt clip.txt"),
    "blank lines": (
        lambda text: text.replace("\n", "\n\n"),
        "a.stm labels.txt clip.txt answers.txt questions.jsonl manifest.jsonl params.yaml",
    ),
    "names from macOS": (decomposed, "a.stm a.rttm a.json answers.txt questions.jsonl"),
}
CHANGES = [
    *((name, how, change) for how, change in SAVED.items() for name in FILES),
    *((name, how, change) for how, (change, names) in TYPED.items() for name in names.split()),
]


def read(folder, name, text):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return FILES[name][0](folder / name)


@pytest.mark.parametrize(
    ("name", "change"), [pytest.param(n, c, id=f"{n}-{h}") for n, h, c in CHANGES]
)
def test_a_variation_gives_the_clean_result(tmp_path, name, change):
    clean = FILES[name][1]
    assert change(clean) != clean
    assert read(tmp_path, name, change(clean)) == read(tmp_path, name, clean)


@pytest.mark.parametrize(
    ("name", "old", "new", "cause"),
    [
        ("a.stm", "café 1 A", "Call of 3 May\ncafé 1 A", "line 1: write `recording"),
        ("a.stm", "0.5", "-0.5", "line 1: it starts before 0"),
        ("a.stm", "0.5", "nan", "line 1: write .* times in seconds"),
        ("a.stm", "café 1 B 2 3 no", "SPEAKER a 1 2 3 <NA> <NA> B", r"line 2.*named \.rttm"),
        ("a.rttm", "1.25", "-0.25", "line 1: it ends before it starts"),
        ("a.rttm", " A ", " Ann Lee ", "line 1: write `SPEAKER"),
        ("a.json", "0.5", "-0.5", "entry 0 starts before 0"),
        ("a.json", "0.5", "NaN", "start_time.*finite"),
        ("a.json", '"words"', '"speaker": "B", "words"', "'speaker' is there twice"),
        ("labels.txt", "0.5", "-0.5", "line 1: it starts before 0"),
        ("labels.txt", "O1\thi there\n2\t3\tO2\t", "hi there\n2\t3\toh ", "no readable utterance"),
        ("clip.txt", "0.5", "nan", "line 4: write `WORD START END`"),
        ("clip.txt", "0.5", "2", "line 4: it ends before it starts"),
        ("answers.txt", "Q002", "Q001", "line 2 answers café Q001 again"),
        ("answers.txt", "café Q001 B", '{"Q001": "B"}', "line 1 is not `recording question"),
        ("questions.jsonl", '"B"', '"B", "answer": "A"', "line 1: the key 'answer' is there twice"),
        ("questions.jsonl", '"B"', '"B", "question_id": 1', "café 1 more than once"),
        ("questions.jsonl", '"Who?"', "[" * 100_000, "line 1.*recursion"),
        ("asd.json", "0.5", "NaN", "finite"),
        ("asd.json", '"1"', '"0"', "'0' is there twice"),
        ("manifest.jsonl", '{"format": 1}\n', "", "line 1, which states the format"),
        ("params.yaml", "out: here", "out: here\nout: there", "line 2 sets out again"),
        ("params.yaml", "  lora", "\tlora", "not valid YAML"),
        ("params.yaml", "here", "2026-13-45", "not valid YAML"),
    ],
    ids=lambda value: value[:20],
)
def test_a_fault_is_named_with_its_file(tmp_path, name, old, new, cause):
    with pytest.raises(InputError, match=f"{name}.*{cause}"):
        read(tmp_path, name, FILES[name][1].replace(old, new))


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le"])
@pytest.mark.parametrize("name", FILES)
def test_utf_16_is_refused_by_name(tmp_path, name, encoding):
    with pytest.raises(InputError, match=name):
        read(tmp_path, name, FILES[name][1].encode(encoding))


@pytest.mark.parametrize("name", [name for name in FILES if name != "manifest.jsonl"])
def test_a_file_over_the_limit_is_refused_unread(tmp_path, name):
    of_one_recording = name in ("a.vtt", "labels.txt", "clip.txt", "asd.json")
    (tmp_path / name).touch()
    os.truncate(tmp_path / name, (MAX_LABEL_BYTES if of_one_recording else MAX_TEXT_BYTES) + 1)
    with pytest.raises(InputError, match=f"{name} has .* the limit"):
        FILES[name][0](tmp_path / name)


@given(st.sampled_from(list(FILES)), st.data())
def test_no_damage_gives_a_traceback(tmp_path_factory, name, data):
    clean = FILES[name][1]
    at = data.draw(st.integers(0, len(clean)))
    text = clean[:at] + data.draw(st.text('\n\t :,.-9e"[{>\\', max_size=6)) + clean[at + 2 :]
    try:
        read(tmp_path_factory.getbasetemp(), name, text)
    except InputError as error:
        message = str(error)
    else:
        return
    assert name in message


MARKUP = 'a <b>bold</b> --> {\\an8} R&D &lt; <unk>\n\n00:09.000 --> 00:10.000\nx 1 B 0 1 ;; "end"'


def test_text_stays_text_in_every_written_format(tmp_path):
    def written(form):
        path = tmp_path / f"a{WRITERS[form].suffix}"
        WRITERS[form].write(path, {";a b": (Segment("", 1, 2, MARKUP),)})
        return path

    words = " ".join(MARKUP.split())
    assert read_transcripts(written("stm")) == {"_;a_b": (Segment("_", 1, 2, words),)}
    assert read_transcripts(written("seglst")) == {";a b": (Segment("", 1, 2, MARKUP),)}
    assert read_vtt(written("vtt"), "") == (Segment("", 1, 2, words),)
    (cue,) = webvtt.from_srt(written("srt"))
    assert cue.text == cue.raw_text
    assert "{\\" not in cue.text
    assert len(cue.text.split()) == 1 + len(words.split())


@pytest.mark.parametrize("text", ["rock & roll", "R&amp;D", "one <unk> two", "1 < 2, yes", "a > b"])
def test_a_submitted_cue_has_no_tag_and_scores_as_its_text_does(tmp_path, text):
    write_vtt(tmp_path / "a.vtt", (Segment("", 1, 2, text),))
    (cue,) = webvtt.read(tmp_path / "a.vtt")  # as the official scorer reads it
    assert "<" not in cue.raw_text
    assert scored_words(cue.text) == scored_words(text)


def test_entities_in_answers_score_as_they_do_officially_and_are_noted(tmp_path, caplog):
    mcorec.write_answers(tmp_path, Hypothesis((), {"a": 0}))
    (tmp_path / "a.vtt").write_text("WEBVTT\n\n00:01.000 --> 00:02.000\nrock &amp; roll\n")
    (official,) = webvtt.read(tmp_path / "a.vtt")
    (ours,) = mcorec.read_answers(tmp_path, ["a"]).transcript
    assert scored_words(ours.text) == scored_words(official.text) == ["rock", "amp", "roll"]
    assert "a.vtt: the letters of &amp; count as words" in caplog.text


@pytest.mark.parametrize("name", ["a,b", "[2024]_call", "a;b|c"])
def test_answers_about_an_oddly_named_file_are_read_back(tmp_path, name):
    write_answers(tmp_path / "hyp", [Question(name, "Q1", "Who?", ("I", "You"))], [Answer(1)])
    assert read_answers(tmp_path / "hyp") == {(name, "Q1"): Answer(1, reply="B")}


@pytest.mark.parametrize("speaker", ["../up", "..\\up", ".hidden", "", "x" * 300])
def test_a_speaker_cannot_name_a_file_elsewhere(tmp_path, speaker):
    with pytest.raises(InputError, match="is no file name"):
        mcorec.write_answers(tmp_path / "out", Hypothesis((), {speaker: 0}))
    assert not list(tmp_path.rglob("*.vtt"))
