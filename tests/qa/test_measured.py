import tarfile
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from manyvoices.core.clock import to_samples
from manyvoices.core.errors import InputError
from manyvoices.core.types import Segment, Span
from manyvoices.corpora import mlcslm
from manyvoices.media.timeline import Media
from manyvoices.qa.citations import survive
from manyvoices.qa.generator import CATEGORIES, Rewrite, Subject
from manyvoices.qa.kinds import KINDS
from manyvoices.qa.language import identify
from manyvoices.qa.measured import MeasuredGenerator, is_planted
from manyvoices.qa.pool_params import MeasuredParams
from manyvoices.qa.shortcuts import most_gain, shortcuts
from manyvoices.qa.sound import Sound
from manyvoices.qa.wordings import WordingRewriter, wordings
from tests.qa.buzzes import HERTZ, buzz, conversation, right_options, voiced

ACOUSTIC = {"Acoustic": 1}


def generate(subjects, planted=0, **params):
    generator = MeasuredGenerator(MeasuredParams(kind="measured", **params), 0, planted)
    return generator.generate(subjects).questions


def turns(*rows):
    return [Segment(*row, f"this is remark number {n} here") for n, row in enumerate(rows)]


@pytest.fixture(scope="module")
def subjects():
    return {one.recording.id: one for one in map(conversation, range(30))}


@pytest.fixture(scope="module")
def questions(subjects):
    return generate(list(subjects.values()), planted=10)


def test_every_kind_is_asked_and_has_just_one_right_option(subjects, questions):
    assert {one.subtype for one in questions} == {kind.name for kind in KINDS} | {"planted"}
    for one in questions:
        found = right_options(one, subjects[one.recording], lambda s: HERTZ[s.speaker])
        assert found == [one.answer], one


def test_categories_follow_the_mix(subjects, questions):
    counts = Counter(one.category for one in questions if not is_planted(one))
    assert len({counts[category] for category in CATEGORIES}) == 1
    assert sum(map(is_planted, questions)) == 10
    skewed = generate(list(subjects.values())[:6], mix={"Acoustic": 1, "Semantic": 2})
    counts = Counter(one.category for one in skewed)
    assert counts["Semantic"] == pytest.approx(2 * counts["Acoustic"], abs=1)
    assert len(counts) == 2


def test_the_same_seed_gives_the_same_questions(subjects, questions):
    assert generate(list(subjects.values()), planted=10) == questions


def test_text_alone_gives_nothing_away_and_would_be_caught_if_it_did(questions):
    assert max(shortcuts(questions).values()) < most_gain(len(questions))
    leaky = [
        replace(one, options=("Yes, quite so", "No"), answer=0).rotated(n)
        for n, one in enumerate(replace(one, meaning=None) for one in questions)
    ]
    found = shortcuts(leaky)
    assert found["longest_option"] == found["familiar_option"] == 0.5
    assert found["best_letter"] < 0.01


def test_nothing_is_asked_where_the_margin_is_unclear():
    even = turns(*((f"O{n % 2 + 1}", 1 + 2 * n, 2.5 + 2 * n) for n in range(6)))
    asked = generate([voiced("even", even)], mix=ACOUSTIC)
    assert {one.subtype for one in asked} == {"first", "same_voice", "pitch"}


def test_unlabelled_speech_is_not_taken_for_silence():
    labelled = turns(("O1", 3, 4), ("O2", 4.4, 5.4), ("O1", 8, 9), ("O2", 9.4, 10.4))
    unlabelled = turns(("O2", 1, 2), ("O2", 6, 7))
    plain, noisy = (
        {one.subtype for one in generate([voiced("r", labelled, unlabelled=extra)], mix=ACOUSTIC)}
        for extra in ((), unlabelled)
    )
    assert plain - noisy == {"first", "pause"}


def test_overlapped_speech_is_never_cited():
    segments = turns(
        ("O1", 1, 3), ("O2", 4, 6), ("O1", 7, 10), ("O2", 7.5, 10), ("O1", 11, 13), ("O2", 14, 16)
    )
    subject = voiced("r", segments, levels=[-30, -20, -5, -5, -25, -15])
    asked = generate([subject], mix={"Acoustic": 1, "Acoustic-Semantic": 1})
    terms = {term for one in asked for term in (*one.meaning.slots, *one.meaning.options)}
    moments = [float(term[1]) for term in terms if term[0] == "moment"]
    assert moments
    assert not any(7 < moment < 10 for moment in moments)
    assert {term[1] for term in terms if term[0] == "line"} == {
        segments[n].text for n in (0, 1, 4, 5)
    }


def test_a_category_that_cannot_be_asked_is_named():
    with pytest.raises(InputError, match="no clear Semantic question"):
        generate([conversation(0)])


def test_questions_are_in_the_language_of_the_audio_or_else_in_english():
    spoken = {"German": "de", "Thai": "th"}
    subjects = [conversation(n, name, code) for name, code in spoken.items() for n in range(3)]
    found = {(one.recording[0], one.language, identify(one)) for one in generate(subjects)}
    assert found == {("G", "de", "de"), ("T", "en", "en")}


@pytest.mark.parametrize("language", list(wordings()))
@pytest.mark.parametrize("chars", [None, 50, 80])
def test_rewording_keeps_citations_and_meets_the_length(questions, language, chars):
    some = questions[:300]
    new = WordingRewriter().rewrite([Rewrite(one, language, chars) for one in some])
    assert all(map(survive, some, new))
    assert {identify(one) for one in new} == {language}
    if chars:
        lengths = [np.mean([len(option) for option in one.options]) for one in new]
        assert np.mean(lengths) == pytest.approx(chars, rel=0.05)


def test_long_and_rotated_wordings_keep_their_answer(subjects, questions):
    requests = [Rewrite(one.rotated(1), "en", 80) for one in questions if one.subtype != "pitch"]
    for one in WordingRewriter().rewrite(requests[:200]):
        found = right_options(one, subjects[one.recording], lambda s: HERTZ[s.speaker])
        assert found == [one.answer], one


@pytest.mark.parametrize("hertz", [70, 110, 220, 400])
def test_pitch_and_level_of_a_buzz(hertz):
    sound = Sound(buzz(1, hertz, -23))
    steps = sound.active(Span(0, 1))
    assert sound.pitch(steps) == pytest.approx(12 * np.log2(hertz), abs=0.3)
    assert sound.level(steps) == pytest.approx(-23, abs=0.2)


def test_noise_has_no_pitch():
    sound = Sound(np.random.default_rng(0).normal(0, 0.1, to_samples(1)).astype(np.float32))
    assert sound.pitch(sound.active(Span(0, 1))) is None


def test_answers_on_real_calls_agree_with_the_labels_and_with_praat(outside, tmp_path):
    praat = pytest.importorskip("parselmouth")
    for split in ("train", "dev"):
        with tarfile.open(outside / "data/calls" / f"{split}.tar") as archive:
            archive.extractall(tmp_path, filter="data")
    subjects = {one.id: Subject(one, Media(0), "en") for one in mlcslm.read(tmp_path)}
    pitches = {
        name: praat.Sound(one.samples().astype(float), 16_000).to_pitch(pitch_ceiling=400)
        for name, one in subjects.items()
    }

    def hertz(name, segment):
        times, found = pitches[name].xs(), pitches[name].selected_array["frequency"]
        inside = found[(times > segment.start) & (times < segment.end) & (found > 0)]
        return np.median(inside) if len(inside) else np.nan

    asked = generate(list(subjects.values()))
    wrong = [
        one
        for one in asked
        if right_options(one, subjects[one.recording], lambda s, r=one.recording: hertz(r, s))
        != [one.answer]
    ]
    assert len(asked) > 100
    assert wrong == []
