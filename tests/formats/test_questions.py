import json
from dataclasses import replace

import pytest

from manyvoices.core.errors import InputError
from manyvoices.core.questions import Answer, Question
from manyvoices.corpora.mlcslm import find_files
from manyvoices.formats.answers import read_answers, write_answers
from manyvoices.formats.questions import read_questions, write_dev_questions, write_eval_questions

OPTIONS = [{"label": "A", "text": "Oui"}, {"label": "B", "text": "Non"}]
ASKED = {"question_id": "Q001", "question_stem": "Rit-elle ?", "options": OPTIONS}
QUESTION = Question("French_Canada_12_phone", "Q001", "Rit-elle ?", ("Oui", "Non"))
PATH = "dev/French_Canada/12_phone.wav"


@pytest.fixture
def read(tmp_path):
    def read(*rows):
        file = tmp_path / "questions.jsonl"
        lines = (row if isinstance(row, str) else json.dumps(row) for row in rows)
        file.write_bytes("\r\n\r\n".join(lines).encode("utf-8-sig"))
        return read_questions(file)

    return read


def test_a_fault_in_a_recordings_row_names_the_question(read):
    with pytest.raises(InputError, match="line 1, question 2: options: Field required"):
        read({"path": PATH, "questions": [ASKED, {"question_stem": "Qui ?"}]})


@pytest.mark.parametrize(
    "folder", ["Eng_British", "british", "English/British/0598", "french (canada)", "THAI", "calls"]
)
def test_a_path_names_the_recording_that_the_corpus_has_there(read, tmp_path, folder):
    (tmp_path / "dev" / folder).mkdir(parents=True)
    (tmp_path / "dev" / folder / "my call.wav").touch()
    [question] = read({"path": f"{folder}/my call.wav", "questions": [ASKED]})
    assert [question.recording] == list(find_files(tmp_path / "dev"))
    assert (question.recording == "my_call") == (folder == "calls")


@pytest.mark.parametrize(
    ("path", "recording"),
    [
        (PATH, "French_Canada_12_phone"),
        ("data/French(Canada)/12_phone.wav", "French_Canada_12_phone"),
        (r"D:\data\English\British\7.wav", "English_British_7"),
        ("English_American/7.wav", "English_American_7"),
        ("Thai/Thai_7.flac", "Thai_7"),
        ("calls/my call.wav", "my_call"),
    ],
)
def test_dev_rows_are_keyed_by_the_id_of_their_path(read, path, recording):
    asked = ASKED | {"correct_answer": "B", "category": "Acoustic"}
    assert read({"path": path, "language": "French_Canada", "questions": [asked]}) == [
        replace(QUESTION, recording=recording, answer=1, language="fr", category="Acoustic")
    ]


def test_evaluation_ids_may_repeat_across_recordings(read):
    found = read(ASKED | {"session_id": "a"}, ASKED | {"session_id": "b"})
    assert found == [replace(QUESTION, recording=name) for name in "ab"]


def test_chats_are_numbered_within_their_recording(read):
    messages = [
        {"role": "user", "content": "<audio>Rit-elle ?\nA. Oui\nB. Non"},
        {"role": "assistant", "content": "B"},
    ]
    chat = {"messages": messages, "audios": [PATH]}
    assert read(chat, chat) == [replace(QUESTION, id=name, answer=1) for name in ("Q001", "Q002")]


@pytest.mark.parametrize("options", [["Oui", "Non"], {"b": "Non", "a": "Oui"}, OPTIONS[::-1]])
def test_questions_on_one_audio_need_no_ids(read, options):
    listed = json.dumps([{"question_stem": "Rit-elle ?", "options": options}], indent=2)
    assert read(listed) == [replace(QUESTION, recording="")]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ('{"question_stem": ', "line 3 is not JSON"),
        ("7", "line 3: expected a JSON object"),
        ({"options": OPTIONS}, "line 3: question_stem: Field required"),
        (ASKED, "has Q001 more than once"),
        (ASKED | {"options": OPTIONS[:1]}, "has 1 options"),
        (ASKED | {"options": OPTIONS[:1] * 2}, "has the labels A, but needs A, B"),
        (ASKED | {"correct_answer": "C"}, "the answer to Q001 is 'C'"),
        (ASKED | {"question_id": "Q 2"}, "has a space"),
    ],
)
def test_faults_are_named_with_their_line(read, row, message):
    with pytest.raises(InputError, match=message):
        read(ASKED, row)


def test_what_is_written_comes_back_and_evaluation_files_hold_no_labels(tmp_path):
    labelled = replace(QUESTION, answer=0, language="fr", subtype="laugh", difficulty="Easy")
    write_dev_questions(tmp_path / "dev", [labelled])
    write_eval_questions(tmp_path / "eval", [labelled])
    assert read_questions(tmp_path / "dev") == [labelled]
    assert read_questions(tmp_path / "eval") == [QUESTION]
    write_answers(
        tmp_path / "hyp", [QUESTION, replace(QUESTION, id="2")], [Answer(1), Answer(None)]
    )
    assert [one.choice for one in read_answers(tmp_path / "hyp").values()] == [1, None]


@pytest.mark.parametrize(
    ("line", "choice"),
    [
        ("r\t1\tb\r", 1),
        ('"r","1","B",', 1),
        ("r;1;(B)", 1),
        ("r 1 B. Its text", 1),
        ("r 1 <answer>B</answer>", 1),
        ("r 1 A man laughs", None),
        ("r 1 A. Yes B. No", None),
        ("r 1 AB", None),
        ("r 1", None),
    ],
)
def test_an_answer_is_a_letter_or_unreadable(tmp_path, line, choice):
    (tmp_path / "hyp").write_text(f"\n{line}\n,,\n")
    assert {key: one.choice for key, one in read_answers(tmp_path / "hyp").items()} == {
        ("r", "1"): choice
    }
