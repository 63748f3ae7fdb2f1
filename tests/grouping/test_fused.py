from dataclasses import replace

import numpy as np
import pytest
from rapidfuzz.distance import Levenshtein

from benchmarks.grouping_data import as_recording, as_words, records
from manyvoices.core.errors import InputError
from manyvoices.core.types import Segment
from manyvoices.grouping import fused
from manyvoices.grouping.coefficients import shipped_weights
from manyvoices.grouping.echoes import echoes
from manyvoices.grouping.fitting import fit
from manyvoices.grouping.methods import group
from manyvoices.grouping.noise import spoilt
from manyvoices.grouping.params import FusedParams
from manyvoices.grouping.talk import content_words, cues_by_speaker, tokens
from manyvoices.grouping.turn_taking import _against_chance
from manyvoices.scoring.mcorec import conversation_f1
from tests.grouping.rooms import blocks, room, truth_of


@pytest.fixture(scope="module")
def shipped():
    return FusedParams(weights=shipped_weights())


def changed(recording, change):
    return replace(recording, transcript=tuple(map(change, recording.transcript)))


def stacked(recording):
    return np.stack(list(fused.features(recording, ()).values()))


def said(recording, speaker):
    return [word for cue in cues_by_speaker(recording)[speaker] for word in tokens(cue.text)]


def test_scores_against_chance_equal_trying_every_shift():
    signals = np.random.default_rng(0).normal(size=(2, 501)).cumsum(1)
    signals -= signals.mean(1, keepdims=True)
    shifted = [signals[0] @ np.roll(signals[1], shift) for shift in range(501)]
    spectra = np.fft.rfft(signals)
    assert _against_chance(spectra, spectra, 1)[0, 1] == pytest.approx(shifted[0] / np.std(shifted))


def test_a_rare_word_counts_only_when_said_soon_after():
    def surplus(delay):
        cues = [[Segment("a", 100, 101, "zeppelin")], [Segment("b", 100 + delay, 400, "zeppelin")]]
        return echoes(cues, 400)[0, 1]

    assert surplus(5) > 0 > surplus(60) == surplus(0.2)


def test_back_channels_and_marks_are_no_content():
    text = "Mm-hmm, uh-huh. Oh YEAH, hahaha [laughs] <unk> he met her, um, didn\u2019t he?"
    assert content_words(text) == ["he", "met", "her", "didn't", "he"]


def test_a_word_keeps_its_accents_and_vowel_signs():
    assert tokens("किताब अच्छी है।") == ["किताब", "अच्छी", "है"]
    assert tokens("Cafe\u0301, 你好") == ["caf\u00e9", "你", "好"]


@pytest.mark.parametrize(
    "form",
    [
        as_words,
        lambda one: changed(one, lambda cue: replace(cue, text=f"{cue.text.title()}, [noise]?")),
        lambda one: replace(one, transcript=one.transcript[::-1]),
        lambda one: changed(one, lambda c: replace(c, start=c.start + 4096, end=c.end + 4096)),
    ],
    ids=["words", "punctuated", "unsorted", "late"],
)
def test_the_form_of_a_transcript_hardly_changes_its_features(form):
    recording = room([2, 3])
    assert stacked(form(recording)) == pytest.approx(stacked(recording), abs=0.15)


def test_features_follow_their_speakers():
    recording = room([2, 3])
    turned = replace(recording, speakers=recording.speakers[::-1])
    assert stacked(turned)[:, ::-1, ::-1] == pytest.approx(stacked(recording), abs=1e-4)


def test_injected_errors_have_their_rate_and_come_from_others():
    recording = room([2, 2], seconds=400)
    noisy, speakers = spoilt(recording, 0.3, 0), list(truth_of(recording))
    errors = sum(Levenshtein.distance(said(recording, s), said(noisy, s)) for s in speakers)
    assert errors / sum(len(said(recording, s)) for s in speakers) == pytest.approx(0.3, abs=0.04)
    assert all(set(said(noisy, s)) - set(said(recording, s)) for s in speakers)
    assert noisy == spoilt(recording, 0.3, 0) != spoilt(recording, 0.3, 1)
    assert spoilt(recording, 0, 0).transcript == recording.transcript


def test_one_speaker_of_each_conversation_is_made_passive():
    recording = changed(room([2, 3]), lambda cue: replace(cue, text=f"Yeah, {cue.text}"))
    reduced, truth = spoilt(recording, 0, 0, passive=True), truth_of(recording)
    assert sorted(truth[s] for s in truth if set(said(reduced, s)) == {"yeah"}) == [0, 1]


def test_fitting_from_nothing_learns_to_group():
    rooms = [room(sizes, seed) for seed, sizes in enumerate([[2, 2], [3, 2], [3, 3, 2, 2]] * 2)]
    params = fit(FusedParams(), rooms, [{}] * len(rooms), prior={})
    unseen = room([3, 2, 2], seed=99)
    assert blocks(group(unseen, {}, params)) == blocks(truth_of(unseen))


def test_a_tiny_training_set_leaves_the_weights_near_their_prior(shipped):
    lone = fit(FusedParams(), [room([1])], [{}], shipped.weights).weights
    assert lone == {name: shipped.weights[name] for name in lone}
    tiny = fit(FusedParams(), [room([2, 2], seconds=12)], [{}], shipped.weights).weights
    assert tiny == pytest.approx(lone, abs=0.5)


def test_a_missing_weight_is_named():
    with pytest.raises(InputError, match="no weight for overlap_seconds"):
        group(room([2]), {}, FusedParams(weights={"bias": 1}))


@pytest.mark.slow
@pytest.mark.parametrize(("rate", "least"), [(0, 0.97), (0.3, 0.94)])
def test_real_meetings_are_told_apart_even_without_a_judge(outside, shipped, rate, least):
    meetings = [as_recording(r["session"], r["speakers"], r["clusters"]) for r in records("train")]
    noisy = (spoilt(one, rate, seed=1) for one in meetings)
    assert np.mean([conversation_f1(one, group(one, {}, shipped)) for one in noisy]) >= least
