from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.distance import squareform
from sklearn.cluster import AgglomerativeClustering

from manyvoices.core.types import Recording, Segment, Span, Speaker
from manyvoices.corpora import mcorec
from manyvoices.corpora.activity import active_runs
from manyvoices.grouping.linkage import complete_linkage
from manyvoices.grouping.methods import group
from manyvoices.grouping.overlap import overlap_distance
from manyvoices.grouping.params import OverlapParams

SPANS = st.lists(st.tuples(st.integers(0, 30), st.integers(0, 8)), max_size=5)


def pairs_of(labels):
    return np.equal.outer(labels, labels).tolist()


@given(SPANS, SPANS)
def test_distance_is_intersection_over_union(first, second):
    a, b = ({t for start, n in spans for t in range(start, start + n)} for spans in (first, second))
    spans = ([Span(start, start + n) for start, n in spans] for spans in (first, second))
    assert overlap_distance(*spans) == pytest.approx(len(a & b) / len(a | b) if a | b else 1)


@given(st.integers(2, 8), st.integers(0, 1000))
def test_linkage_equals_scikit_learns(count, seed):
    distances = np.random.default_rng(seed).random(count * (count - 1) // 2) * 0.6
    plain = AgglomerativeClustering(
        None, metric="precomputed", linkage="complete", distance_threshold=0.3
    ).fit_predict(squareform(distances))
    assert pairs_of(complete_linkage(1 - squareform(distances), 0.7)) == pairs_of(plain)


def test_a_similarity_equal_to_the_threshold_does_not_merge():
    for threshold in (0.2, 0.3, 0.7):
        assert len(set(complete_linkage(squareform([threshold]), threshold))) == 2
        assert len(set(complete_linkage(squareform([threshold + 0.001]), threshold))) == 1


@pytest.mark.parametrize(
    ("stretches", "runs"),
    [
        ([(30, 0.9)], []),  # never above the onset
        ([(1, 2), (29, 0.9), (5, 0)], [(0, 29)]),  # but held above the offset
        ([(24, 2), (40, 0)], []),
        ([(15, 2), (25, 0), (15, 2)], [(0, 54)]),
        ([(15, 2), (26, 0), (15, 2)], []),
        ([(130, 2)], [(0, 43), (44, 87), (88, 129)]),
    ],
)
def test_active_speaker_scores_are_cut_as_the_baseline_does(stretches, runs):
    scores = [score for length, score in stretches for _ in range(length)]
    assert active_runs(dict(enumerate(scores)), longest=60) == runs


def test_people_who_take_turns_are_grouped_and_everyone_has_a_group():
    speakers = tuple(Speaker(name, Span(0, 10)) for name in "abcd")
    times = {"a": (0, 5), "b": (5, 10), "c": (2, 8), "d": (0, 0)}
    cues = tuple(Segment(name, *span, "words") for name, span in times.items())
    recording, params = Recording("r", 10, (), speakers, cues), OverlapParams(times="cues")
    groups = group(recording, {}, params)
    assert groups["a"] == groups["b"] != groups["c"]
    assert "d" in groups
    assert group(replace(recording, speakers=speakers[:1]), {}, params) == {"a": 0}


def test_real_recordings_are_grouped_by_their_scores(grid):
    for recording in mcorec.read(grid / "dev"):
        truth = [speaker.conversation for speaker in recording.speakers]
        found = group(recording, {}, OverlapParams(min_similarity=0.9))
        assert pairs_of(list(found.values())) == pairs_of(truth)
