from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import squareform

from manyvoices.core.types import Segment
from manyvoices.grouping.coefficients import SHIPPED, Coefficients
from manyvoices.grouping.fitting import fit
from manyvoices.grouping.grouper import Grouper
from manyvoices.grouping.inputs import recording_of
from manyvoices.grouping.judge import Judge
from manyvoices.grouping.judgements import Judgement
from manyvoices.grouping.linkage import hybrid_linkage
from manyvoices.grouping.methods import group
from manyvoices.grouping.params import (
    HybridParams,
    JointParams,
    JudgeParams,
    OverlapParams,
    PairwiseParams,
)
from tests.grouping.rooms import blocks, room, truth_of
from tests.llm.server import ScriptedServer

METHODS = ("fused", "pairwise", "hybrid", "overlap", "llm-pairwise", "llm-hybrid", "llm-joint")


@pytest.fixture
def server(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # where replies are cached
    with ScriptedServer() as running:
        yield running


@pytest.fixture
def grouper(request, server):
    groupings = Coefficients.read(SHIPPED).groupings | {
        "overlap": OverlapParams(times="cues", min_similarity=0.95),
        "llm-pairwise": PairwiseParams(judge="llm", min_similarity=0.2),
        "llm-hybrid": HybridParams(judge="llm", min_similarity=0.3),
        "llm-joint": JointParams(judge="llm"),
    }
    judges = {"embeddings": JudgeParams(embeddings={}), "llm": JudgeParams(llm=server.params())}
    return Grouper(groupings[request.param], judges)


def passive(recording, speakers):
    cues = (replace(c, text="Yeah.") if c.speaker in speakers else c for c in recording.transcript)
    return replace(recording, transcript=tuple(cues))


@pytest.mark.parametrize("grouper", METHODS, indirect=True)
def test_every_method_groups_a_plain_room_and_copes_with_odd_ones(grouper):
    plain = room([2, 3], seconds=60)
    odd = [room([1]), replace(plain, transcript=()), passive(plain, truth_of(plain))]
    found, *others = grouper.group([plain, *odd])
    assert blocks(found) == blocks(truth_of(plain))
    for recording, groups in zip(odd, others, strict=True):
        assert list(groups) == list(truth_of(recording))
        assert set(groups.values()) == set(range(len(blocks(groups))))


@pytest.mark.parametrize(
    "grouper",
    [pytest.param(name, marks=[pytest.mark.slow] * name.startswith("llm")) for name in METHODS],
    indirect=True,
)
def test_every_method_places_thirty_speakers(grouper):
    crowd = room([8, 8, 7, 7], seconds=100)
    [groups], truth = grouper.group([crowd]), truth_of(crowd)
    assert list(groups) == list(truth)
    assert 1 < len(blocks(groups)) < 15


def test_hybrid_places_passive_speakers_but_never_joins_two_topics():
    active = np.array([True, True, True, False, False])
    topics = squareform([0.9, 0.1, 0, 0, 0.1, 0, 0, 0, 0, 0])
    #                      0-1 0-2 0-3  0-4 1-2 1-3  1-4 2-3  2-4 3-4
    overlaps = squareform([0.0, 1, 1.0, 0.6, 1, 0.6, 0.6, 0.75, 0.5, 0.5])
    labels = hybrid_linkage(active, topics, 0.3, overlaps, 0.7)
    assert blocks(dict(enumerate(labels))) == {frozenset(s) for s in ([0, 1, 3], [2], [4])}


def test_hybrid_joins_word_cues_before_it_measures_overlap():
    # The two speak at once, though no word of one falls on a word of the other.
    cues = tuple(Segment("ab"[n % 2], n / 2, n / 2 + 0.4, "yeah") for n in range(20))
    recording = recording_of("room", "ab", cues, "a test")
    judged = {"j": Judgement("llm", {"a": True, "b": False})}
    for given, expected in [({"min_similarity": 0.6}, 1), ({"pause_seconds": 0}, 0)]:
        params = HybridParams(judge="j", min_similarity=0.3, passive=given)
        assert params.passive.times == "cues"
        assert group(recording, judged, params) == {"a": 0, "b": expected}


def test_an_english_model_does_not_judge_another_language(caplog):
    english = room([2, 3], seconds=60)
    cyrillic = {ord("a") + n: 0x430 + n for n in range(26)}
    cues = (replace(cue, text=cue.text.translate(cyrillic)) for cue in english.transcript)
    rooms = [english, replace(english, id="other", transcript=tuple(cues))]

    def have_topics(**params):
        found = Judge(JudgeParams(embeddings=params)).judge(rooms, ["active-pairs"])
        return [set(one.has_topic.values()) for one in found]

    assert have_topics(multilingual=True) == [{True}, {True}]
    assert not caplog.text
    assert have_topics() == [{True}, {False}]
    assert "other: the words do not look English" in caplog.text


def test_a_judge_is_asked_about_passive_pairs_only_when_they_are_needed(server):
    recording = passive(room([2, 3]), {"spk_0"})
    judge = Judge(JudgeParams(llm=server.params()))
    [found] = judge.judge([recording], ["active-pairs"])
    assert [who for who, has in found.has_topic.items() if not has] == ["spk_0"]
    assert len(server.asked) == 5 + 6
    judge.judge([recording], ["all-pairs"])
    assert len(server.asked) == 5 + 10


def test_a_threshold_is_tuned_to_the_middle_of_those_that_work():
    recording = room([2, 2])
    truth = truth_of(recording)
    scores = [(a, b, 0.81 if truth[a] == truth[b] else 0.59) for a in truth for b in truth if a < b]
    judged = [{"j": Judgement("llm", similarity=scores)}]
    assert fit(PairwiseParams(judge="j"), [recording], judged, {}).min_similarity == 0.7
    stated = PairwiseParams(judge="j", min_similarity=0.2)
    assert fit(stated, [recording], judged, {}) == stated
