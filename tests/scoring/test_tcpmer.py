import json
from dataclasses import replace
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st
from meeteval.io import SegLST
from meeteval.wer.wer.time_constrained import tcp_word_error_rate
from pyannote.core import Annotation, Timeline
from pyannote.core import Segment as Stretch
from pyannote.metrics.diarization import DiarizationErrorRate

from manyvoices.core.errors import InputError
from manyvoices.core.tokens import character_tokens
from manyvoices.core.types import Segment
from manyvoices.scoring.intervals import estimate, mean_over_groups
from manyvoices.scoring.normalisers import mlcslm_2025
from manyvoices.scoring.tcpmer import score_transcripts
from tests.support import run

SAID = (Segment("O1", 0, 2, "a b c"), Segment("O2", 2, 4, "d e"), Segment("O1", 4, 6, "f g h"))


def transcripts(min_size):
    """Times on a coarse grid, so that words often touch the collar's very edge."""
    words = st.lists(st.sampled_from(["a", "b", "cc", "ddd"]), min_size=1, max_size=6)
    segment = st.builds(
        lambda who, start, length, said: Segment(
            who, start / 10, (start + length) / 10, " ".join(said)
        ),
        st.sampled_from("ABC"),
        st.sampled_from(range(1, 200, 10)),
        st.sampled_from(range(10, 80, 10)),
        words,
    )
    return st.lists(segment, min_size=min_size, max_size=8).map(tuple)


def row_for(reference, hypothesis):
    return score_transcripts({"call": reference}, {"call": hypothesis}).recordings[0]


def test_the_official_figures(outside):
    case = outside / "cases/tcpmer-scoring"
    command = ("score", "tcpmer", case / "ref", case / "hyp.stm", "--normalizer", "mlcslm-2025")
    found = json.loads(run("manyvoices", *command, "--json").stdout)
    for key, value in json.loads((case / "expected.json").read_text()).items():
        assert found[key] == pytest.approx(value, abs=1e-6)
    assert found["recognition"] + found["attribution"] == pytest.approx(found["tcpmer"])


@given(transcripts(1), transcripts(1))
def test_errors_equal_meetevals(reference, hypothesis):
    def seglst(transcript):
        return SegLST(
            [
                {
                    "speaker": s.speaker,
                    "start_time": Decimal(str(s.start)),
                    "end_time": Decimal(str(s.end)),
                    "words": s.text,
                }
                for s in transcript
            ]
        )

    official = tcp_word_error_rate(seglst(reference), seglst(hypothesis), collar=5)
    row = row_for(reference, hypothesis)
    assert (row.errors, row.tokens) == (official.errors, official.length)
    assert 0 <= row.recognition_errors <= row.errors <= row.der_paired_errors


@given(transcripts(1), transcripts(0))
def test_der_equals_pyannotes(reference, hypothesis):
    def annotation(transcript):
        turns = Annotation()
        for track, s in enumerate(transcript):
            turns[Stretch(s.start, s.end), track] = s.speaker
        return turns.support()

    metric = DiarizationErrorRate(collar=0, skip_overlap=False)
    der = metric(annotation(reference), annotation(hypothesis), uem=Timeline([Stretch(0, 99)]))
    row = row_for(reference, hypothesis)
    assert row.diarisation_error_seconds / row.speech_seconds == pytest.approx(der, abs=1e-6)


@pytest.mark.parametrize(
    ("hypothesis", "recognition", "attribution"),
    [
        (tuple(replace(s, speaker="X") for s in SAID), 0, 4),
        ((Segment("X", 0, 6, "a b c d e f g h"),), 0, 4),
        ((*SAID[:2], replace(SAID[2], text="f x")), 2, 0),
        ((), 8, 0),
    ],
)
def test_errors_are_split_by_cause(hypothesis, recognition, attribution):
    row = row_for(SAID, hypothesis)
    assert (row.recognition_errors, row.attribution_errors) == (recognition, attribution)


def test_der_can_pair_speakers_worse_than_words_do():
    reference = (Segment("O1", 0, 2, "a b"), Segment("O2", 2, 4, "c d"))
    row = row_for(reference, (Segment("X", 0, 2, "c d"), Segment("Y", 2, 4, "a b")))
    assert (row.errors, row.der_paired_errors) == (0, 4)


def test_varieties_weigh_the_same_and_missing_recordings_are_deleted(caplog):
    references = dict.fromkeys(["English_Indian_1", "French_Canada_1", "mine", "yours"], SAID)
    scores = score_transcripts(references, {"Indian_1": SAID, "French(Canada)_1": SAID})
    assert {name: rate.value for name, rate in scores.by_variety.items()} == {
        "English_Indian": 0,
        "French_Canada": 0,
        "other": 1,
    }
    assert scores.metrics["tcpmer"].value == pytest.approx(1 / 3)
    assert scores.metrics["pooled"].value == 0.5
    assert scores.missing == ["mine", "yours"]
    assert "lacks mine, yours" in caplog.text


def test_unknown_recordings_and_empty_references_are_refused():
    with pytest.raises(InputError, match="has stray, which the reference lacks"):
        score_transcripts({"call": SAID}, {"stray": SAID})
    with pytest.raises(InputError, match="no words for call"):
        score_transcripts({"call": (Segment("O1", 0, 1, "?!"),)}, {})


def test_the_2025_rules():
    assert mlcslm_2025("Well,it's  so-so. [Silence]") == "wellit's so-so silence"
    assert " ".join(character_tokens(mlcslm_2025("今日はOKです。"))) == "今 日 は ok で す"


def test_a_users_normaliser_is_used_and_recorded(tmp_path):
    (tmp_path / "rules.py").write_text("def plain(text):\n    return text.replace('x', 'a')\n")
    pair = {"call": SAID[:1]}, {"call": (Segment("S", 0, 2, "x b c"),)}
    scores = score_transcripts(*pair, f"{tmp_path}/rules.py:plain")
    assert scores.metrics["tcpmer"].value == 0
    assert scores.normaliser.startswith("rules.py:plain@")
    assert score_transcripts(*pair, "string:capwords").recordings[0].errors == 1
    for setting in ("2026", "nowhere:f", f"{tmp_path}/rules.py:other", "builtins:len"):
        with pytest.raises(InputError):
            score_transcripts(*pair, setting)


def test_recordings_are_resampled_within_their_variety():
    easy, hard = ({f"{rate}{n}": (rate, 10) for n in range(5)} for rate in (1, 9))
    stratified, pooled = mean_over_groups([easy, hard]), estimate(easy | hard)
    assert (stratified.low, stratified.high) == pytest.approx((0.5, 0.5))
    assert pooled.low < 0.4 < 0.6 < pooled.high
