import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from manyvoices.core.types import Hypothesis, Recording, Segment, Span, Speaker
from manyvoices.report import alignment
from manyvoices.report.alignment import Lane, Word, longform_lanes, mcorec_lanes
from manyvoices.report.timeline import MOST_LANES, MOST_WORDS, timeline
from manyvoices.scoring.mcorec import score_recording
from manyvoices.scoring.normalisers import DEFAULT, load_normaliser
from manyvoices.scoring.tcpmer import score_transcripts
from tests.report.outputs import misheard, talk

NORMALISE = load_normaliser(DEFAULT)


def transcripts(speakers):
    words = st.lists(st.sampled_from(["Red,", "red", "cat", "um", "two", "日本語"]), min_size=1)
    cue = st.builds(
        lambda speaker, start, length, said: Segment(
            speaker, start, start + length, " ".join(said)
        ),
        st.sampled_from(speakers),
        st.integers(0, 40).map(float),
        st.integers(1, 8),
        words,
    )
    return st.lists(cue, max_size=6).map(tuple)


def recording(name, transcript, speakers="ab"):
    return Recording(
        name, 50, (), tuple(Speaker(s, Span(2, 44), (), 0) for s in speakers), transcript
    )


def marks(lane):
    return [(word.kind, word.said, word.heard) for word in lane.words]


@given(transcripts("ab"), transcripts("ab"))
def test_mcorec_marks_are_the_scorers_errors(said, heard):
    labels = recording("room", said)
    scores = score_recording(labels, Hypothesis(heard, {"a": 0, "b": 0}))
    for lane, score in zip(mcorec_lanes(labels, heard), scores, strict=True):
        assert lane.errors == score.errors
        assert len(lane.words) - lane.count("insertion") == score.words


@given(transcripts("ab").filter(len), transcripts("xyz"), st.sampled_from(["Japanese", "French"]))
def test_longform_marks_are_the_scorers_errors(said, heard, variety):
    labels = recording(f"{variety}_1", said)
    [score] = score_transcripts({labels.id: said}, {labels.id: heard}).recordings
    lanes = longform_lanes(labels, heard, NORMALISE)
    assert sum(lane.errors for lane in lanes) == score.errors
    assert sum(word.said is not None for lane in lanes for word in lane.words) == score.tokens


def test_each_kind_of_error_is_named_after_normalising():
    said = (Segment("a", 4, 10, "The red cat, um, sits here today"),)
    heard = (Segment("a", 4, 10, "well the blue cat sits today"),)
    assert marks(mcorec_lanes(recording("room", said), heard)[0]) == [
        ("insertion", None, "well"),
        ("correct", "the", "the"),
        ("substitution", "red", "blue"),
        ("correct", "cat", "cat"),
        ("correct", "sits", "sits"),
        ("deletion", "here", None),
        ("correct", "today", "today"),
    ]


def test_speakers_are_paired_by_words_and_a_late_word_is_no_match():
    said = (Segment("a", 0, 2, "red cat"), Segment("b", 4, 6, "dog"), Segment("a", 10, 12, "bird"))
    heard = (
        Segment("y", 0, 2, "red cat"),
        Segment("y", 30, 32, "bird"),
        Segment("x", 40, 42, "dog"),
    )
    lanes = longform_lanes(recording("French_1", said), heard, NORMALISE)
    assert [(lane.speaker, lane.found) for lane in lanes] == [("a", "y"), ("b", None), (None, "x")]
    late = {word.kind: word.time for word in lanes[0].words[2:]}
    assert late == pytest.approx({"deletion": 11, "insertion": 31})


def test_aligning_in_pieces_keeps_every_word_and_adds_few_errors(monkeypatch):
    rng = np.random.default_rng(0)
    labels = talk(rng, "French_1", ["a"], 400)
    heard = misheard(rng, labels.transcript, 0.3)
    [whole] = longform_lanes(labels, heard, NORMALISE)
    monkeypatch.setattr(alignment, "PIECE_WORDS", 200)
    [cut] = longform_lanes(labels, heard, NORMALISE)
    for side in ("said", "heard"):
        kept, wanted = ([w for one in l.words if (w := getattr(one, side))] for l in (cut, whole))  # noqa: E741
        assert kept == wanted
    assert whole.errors <= cut.errors <= whole.errors + 2 * 4


def test_a_long_recording_shows_its_worst_stretch_and_counts_what_is_cut():
    def lane(name, wrong):
        words = [Word("a", "b" if second in wrong else "a", second) for second in range(3600)]
        return Lane(name, name, (), (), words)

    lanes = [*(lane(str(n), [n]) for n in range(MOST_LANES + 2)), lane("worst", range(2000, 2020))]
    shown = timeline(3600, lanes)
    assert shown.hidden_lanes == 3
    assert sum(len(strip.words) for strip in shown.strips) == MOST_WORDS
    assert shown.excerpt.span.contains(Span(2000, 2019))
    assert sum(word.kind != "correct" for word in shown.strips[-1].words) == 20


def test_a_timeline_draws_speech_and_errors_at_their_times():
    said, heard = (Segment("a", 10, 20, "red"),), (Segment("a", 30, 35, "cat"),)
    lane = Lane("a", "a", said, heard, [Word("red", None, 15), Word("dog", "dog", 40)])
    assert timeline(50, [lane]).whole.paths == [("M200.0 0h200.0", "M600.0 0h100.0", "M300 0h2")]
