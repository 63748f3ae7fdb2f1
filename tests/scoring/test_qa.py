import json
import sys

import pytest

from manyvoices.core.questions import Question
from manyvoices.formats.questions import write_dev_questions, write_eval_questions
from tests.support import run

FOUR, TWO = tuple("wxyz"), tuple("yz")
QUESTIONS = [
    Question("Thai_1", "Q1", "?", FOUR, 0, category="Acoustic", difficulty="Easy"),
    Question("Thai_1", "Q2", "?", FOUR, 1, category="Acoustic", difficulty="Hard"),
    Question("Thai_1", "Q3", "?", TWO, 1, category="Semantic", difficulty="Hard"),
    Question("Thai_1", "Q4", "?", TWO, 0, category="Semantic", difficulty="Hard"),
    Question("German_1", "Q1", "?", FOUR, 3, category="Semantic", difficulty="Easy"),
]


@pytest.fixture
def score(tmp_path):
    def score(answers, *options, write=write_dev_questions):
        write(tmp_path / "ref.jsonl", QUESTIONS)
        (tmp_path / "hyp.txt").write_text(answers)
        command = (sys.executable, "-X", "importtime", "-m", "manyvoices", "score", "qa")
        return run(*command, "ref.jsonl", "hyp.txt", *options, cwd=tmp_path, check=False)

    return score


def test_scores_as_counted_by_hand(score):
    answers = "German_1 Q1 D\nThai_1 Q1 A\nThai_1 Q2 A\nThai_1 Q3 C\n"
    done = score(answers, "--json")
    found = json.loads(done.stdout)
    assert (found["accuracy"], found["macro_accuracy"], found["chance"]) == (0.4, 0.625, 0.35)
    assert found["intervals"]["accuracy"] == [0.25, 1]
    assert (found["missing"], found["unreadable"]) == (1, 1)
    assert found["predicted_letters"] == {"A": 2, "D": 1}
    assert {
        value: part["accuracy"]
        for facet in ("language", "category", "difficulty")
        for value, part in found[f"by_{facet}"].items()
    } == {"de": 1, "th": 0.25, "Acoustic": 0.5, "Semantic": 1 / 3, "Easy": 1, "Hard": 0}
    assert "missing, so counted as wrong: Thai_1 Q4" in done.stderr
    assert "torch" not in done.stderr
    assert "40.0% [25.0, 100.0]" in score(answers).stdout


@pytest.mark.parametrize(
    ("answers", "write", "message"),
    [
        ("1 Q1 A", write_dev_questions, "no question 1 Q1. Its ids look like Thai_1 Q1"),
        ("Thai_1 Q1 A\nThai_1 Q1 B", write_dev_questions, "line 2 answers Thai_1 Q1 again"),
        ("Thai_1 Q1 A", write_eval_questions, "has no correct_answer"),
    ],
)
def test_what_cannot_be_scored_is_refused(score, answers, write, message):
    done = score(answers, write=write)
    assert (done.returncode, done.stdout) == (1, "")
    assert message in done.stderr
