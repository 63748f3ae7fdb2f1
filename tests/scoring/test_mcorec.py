import json
import shutil
import sys

import jiwer
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers.models.whisper.english_normalizer import EnglishTextNormalizer

from manyvoices.core.types import Hypothesis, Recording, Segment, Span, Speaker
from manyvoices.scoring.intervals import estimate
from manyvoices.scoring.mcorec import score_recording, tally
from manyvoices.scoring.normalise import DISFLUENCIES, normalise, scored_words
from tests.support import run

OFFICIAL = EnglishTextNormalizer({})
TRICKY = "kinda sorta dunno cause colour twenty five oh point dollars $ 3 I'm won't [laughs] (so) Mr. um é 's ,"  # noqa: E501


def recording(groups, *cues):
    speakers = tuple(Speaker(f"s{n}", Span(1, 9), (), group) for n, group in enumerate(groups))
    return Recording("r", 10, (), speakers, cues)


def answer(groups, *cues):
    return Hypothesis(cues, {f"s{n}": group for n, group in enumerate(groups)})


@pytest.fixture
def submission(split, tmp_path):
    for folder in split.iterdir():
        shutil.copytree(folder / "labels", tmp_path / "answers" / folder.name)
    return tmp_path / "answers"


def test_the_official_scorers_values_are_matched(outside):
    cases = outside / "cases/mcorec-scoring"
    expected = json.loads((cases / "expected.json").read_text())
    found = json.loads(
        run("manyvoices", "score", "mcorec", cases / "ref", cases / "hyp", "--json").stdout
    )
    by_speaker = {f"{row['recording']}/{row['speaker']}": row["wer"] for row in found["speakers"]}
    assert by_speaker == pytest.approx(expected.pop("speaker_wer"), abs=1e-6)
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=1e-6)
    assert set((outside / "reference/mcorec-disfluencies.txt").read_text().split()) == DISFLUENCIES


def test_the_normaliser_has_the_official_ones_rules():
    from manyvoices.scoring.normalise import _normaliser

    assert list(_normaliser().replacers.items()) == list(OFFICIAL.replacers.items())


@settings(max_examples=300)
@given(st.lists(st.sampled_from(TRICKY.split()) | st.text(max_size=4), max_size=8).map(" ".join))
def test_text_is_normalised_as_the_official_scorer_does(text):
    assert normalise(text).split() == OFFICIAL(text).split()


def test_fillers_go_after_normalising():
    assert scored_words("Wow, um, she's got twenty five!") == ["she", "has", "got", "25"]
    assert scored_words("Oh!") == ["0"]


@given(*[st.lists(st.sampled_from(["cat", "dog", "sat"]), max_size=9).map(" ".join)] * 2)
def test_wer_equals_jiwers(said, heard):
    reference = recording([0], Segment("s0", 2, 3, said))
    [score] = score_recording(reference, answer([0], Segment("s0", 7, 8, heard)))
    assert score.wer == round(jiwer.wer(said, heard), 4)


@pytest.mark.parametrize(("start", "end", "wer"), [(1, 9, 0), (0.999, 9, 1), (1, 9.001, 1)])
def test_a_cue_that_leaves_the_scored_span_is_dropped_whole(start, end, wer):
    reference = recording([0], Segment("s0", 2, 3, "cat"))
    assert score_recording(reference, answer([0], Segment("s0", start, end, "cat")))[0].wer == wer


def test_conversation_scores_count_pairs():
    scores = score_recording(recording([0, 0, 1, 1, 2]), answer([5, 5, 5, 7, 8]))
    assert [score.speaker_f1 for score in scores] == [0.6667, 0.6667, 0, 0, 0]
    assert estimate(tally(scores)["conversation_f1"]).value == pytest.approx(0.4)
    assert scores[0].joint_error == pytest.approx(0.5 * (1 - 0.6667))


def test_intervals_hold_the_truth_about_95_times_in_100(monkeypatch):
    monkeypatch.setattr("manyvoices.scoring.intervals.RESAMPLES", 300)
    rng = np.random.default_rng(0)
    found = [estimate({str(n): (rng.normal(3), 1) for n in range(40)}) for _ in range(200)]
    assert 0.89 < np.mean([one.low < 3 < one.high for one in found]) < 0.99
    assert estimate({"only": (1, 2)}).low is None


def test_a_missing_recording_is_named_and_counts_as_deleted(split, submission):
    shutil.rmtree(submission / "session_1")
    done = run("manyvoices", "score", "mcorec", split, submission, "--json")
    assert "lacks session_1" in done.stderr
    assert json.loads(done.stdout)["wer"] == 0.5


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("spk_1.vtt", None, "lacks spk_1.vtt"),
        ("spk_1.vtt", "", "spk_1.vtt has no WEBVTT"),
        ("speaker_to_cluster.json", '{"spk_0": 0}', "lacks spk_1, spk_2, spk_3"),
        ("speaker_to_cluster.json", "{", "speaker_to_cluster.json: Invalid JSON"),
    ],
)
def test_a_broken_submission_gets_a_message(split, submission, name, content, cause):
    path = submission / "session_0" / name
    path.unlink() if content is None else path.write_text(content)
    done = run("manyvoices", "score", "mcorec", split, submission, check=False)
    assert (done.returncode, done.stdout) == (1, "")
    assert cause in done.stderr
    assert "Traceback" not in done.stderr


def test_scoring_imports_nothing_heavy(split, submission):
    command = ["-X", "importtime", "-m", "manyvoices", "score", "mcorec", split, submission]
    done = run(sys.executable, *command)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "rapidfuzz" in imported
    assert not imported & {"torch", "transformers", "mlflow", "av", "pandas"}
    assert "0.0% [0.0, 0.0]" in done.stdout
