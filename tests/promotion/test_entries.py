"""The files that MLC-SLM takes."""

import json
from pathlib import Path

import pytest

from manyvoices.core.errors import InputError
from manyvoices.core.params import ParamsFile
from manyvoices.core.questions import Answer
from manyvoices.core.types import Recording, Segment
from manyvoices.longform.report import Report, Transcription
from manyvoices.stages.entries import LongformEntry, QaEntry, Split


@pytest.fixture(autouse=True)
def _in_an_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_an_stm_has_every_recording_normalised_and_split_as_the_challenge_counts():
    Path("params.yaml").write_text("longform: {normaliser: mlcslm-2025}")
    said = {"Japanese_1": "はい\u3002", "French_1": "Oui, merci.", "French_2": None}
    split = Split("eval", [Recording(name, 2, (), ()) for name in said])
    answers = {
        name: Transcription((Segment("spk_0", 0, 1, text),) if text else (), Report())
        for name, text in said.items()
    }
    entry, file = LongformEntry(ParamsFile(), ""), Path("hyp.stm")
    entry.write(file, split, answers)
    texts = {name: segment.text for name, [segment] in entry.read(file, split).items()}
    assert texts == {"Japanese_1": "は い", "French_1": "oui merci", "French_2": ""}
    assert entry.notes[0].endswith("French_2")
    with pytest.raises(InputError, match="lacks Thai_1"):
        entry.read(file, Split("eval", [*split.recordings, Recording("Thai_1", 2, (), ())]))


@pytest.mark.parametrize(("name", "letter"), [("dev", "?"), ("eval", "A")])
def test_every_question_has_a_line_and_on_eval_a_letter(name, letter):
    Path("params.yaml").write_text("qa: {questions: {dev: q.jsonl, eval: q.jsonl}}")
    asked = [{"session_id": s, "question_stem": "Who?", "options": ["I", "You"]} for s in "xyx"]
    Path("q.jsonl").write_text("\n".join(map(json.dumps, asked)))
    entry, file = QaEntry(ParamsFile(), ""), Path("hyp.txt")
    split = Split(name, [Recording(one, 2, (), ()) for one in "xy"])
    entry.write(file, split, {"x": [Answer(1), Answer(None)], "y": [Answer(0)]})
    assert file.read_text() == f"x Q001 B\ny Q001 A\nx Q002 {letter}\n"
    assert len(entry.read(file, split)) == 3
    file.write_text("x Q001 C\ny Q001 A\nx Q002 A\n")
    with pytest.raises(InputError, match="x Q001 with none of its options"):
        entry.read(file, split)
    with pytest.raises(InputError, match="asks about 'y'"):
        entry.inputs(Split(name, split.recordings[:1]))
