"""The silence filter, matching, the guard and the stored pool."""

import zlib
from collections import Counter
from dataclasses import replace
from functools import partial
from random import Random

import pytest

from manyvoices.core.errors import InputError
from manyvoices.core.kept import Kept
from manyvoices.core.questions import Answer, Question
from manyvoices.qa import silence
from manyvoices.qa.citations import survive
from manyvoices.qa.distribution import Distribution, Pairing
from manyvoices.qa.held_out import HeldOut
from manyvoices.qa.matching import Matcher
from manyvoices.qa.measured import MeasuredGenerator
from manyvoices.qa.pool import QUESTIONS, SUMMARY, Pool, Step
from manyvoices.qa.pool_params import MatchedParams, MeasuredParams
from manyvoices.qa.pool_suites import matching_suites, question_suite
from manyvoices.qa.shortcuts import by_length, gains_by_length, most_gain
from manyvoices.qa.silence import SilenceFilter
from manyvoices.qa.wordings import WordingRewriter
from manyvoices.quality.lineage import Lineage
from manyvoices.quality.suites import run_suites
from manyvoices.stages.each import each
from tests.qa.buzzes import conversation

NOTHING = HeldOut([], 0.1)
# MLC-SLM's first phase, with options to the scale of the wordings.
TARGET = Distribution(
    50, {Pairing(True, "en"): 0.25, Pairing(False, "en"): 0.52, Pairing(False, "native"): 0.23}
)


@pytest.fixture(scope="module")
def pool():
    spoken = {"English_British": "en", "German": "de", "Spanish": "es"}
    subjects = [conversation(n, name, code) for name, code in spoken.items() for n in range(6)]
    questions = MeasuredGenerator(MeasuredParams(kind="measured"), 0).generate(subjects).questions
    languages = {one.recording.id: one.language for one in subjects}
    return Pool(questions, (Step("generated", len(questions)),), languages, Lineage())


class Scripted:
    def __init__(self, choose, calls=None):
        self.choose, self.calls, self.asked = choose, calls, []

    def answer(self, samples, questions):
        assert len(samples) == 32_000
        assert not samples.any()
        assert all(one.answer is None for one in questions)
        if self.calls == len(self.asked):
            raise KeyboardInterrupt
        self.asked.append([(one.stem, one.options) for one in questions])
        return [Answer(self.choose(one)) for one in questions]


def by_text(question):
    lot = zlib.crc32(repr((question.stem, question.options)).encode())
    return None if lot % 7 == 0 else lot % len(question.options)


def filter_of(answerer, folder):
    return SilenceFilter(answerer, 2, partial(each, Kept(folder, "key", silence.Choices)))


def test_the_filter_drops_exactly_what_is_answered_rightly(pool, tmp_path):
    passed = filter_of(Scripted(by_text), tmp_path).passed(pool.questions, False)
    wrong = [one for one in pool.questions if by_text(one) != one.answer]
    assert 0 < len(wrong) < len(pool.questions)
    assert passed == [replace(one, origin=(*one.origin, silence.ORIGIN)) for one in wrong]


def test_across_orders_a_lucky_guess_drops_nothing(tmp_path):
    options = ("one", "two", "known")
    questions = [
        Question("r", f"{size}{answer}", "Which?", options[-size:], answer)
        for size in (2, 3)
        for answer in range(size)
    ]

    def left(choose, across_orders):
        journal = tmp_path / str(len(list(tmp_path.iterdir())))
        passed = filter_of(Scripted(choose), journal).passed(questions, across_orders)
        return [one.id for one in passed]

    assert left(lambda _: 0, False) == ["21", "31", "32"]
    assert left(lambda _: 0, True) == ["20", "21", "30", "31", "32"]
    assert left(lambda one: one.options.index("known"), True) == ["20", "30", "31"]


def test_a_killed_filter_asks_nothing_twice(pool, tmp_path, monkeypatch):
    monkeypatch.setattr(silence, "CHUNK", 100)
    killed, resumed, unbroken = Scripted(by_text, calls=3), Scripted(by_text), Scripted(by_text)
    with pytest.raises(KeyboardInterrupt):
        filter_of(killed, tmp_path / "a").passed(pool.questions, True)
    passed = filter_of(resumed, tmp_path / "a").passed(pool.questions, True)
    assert passed == filter_of(unbroken, tmp_path / "b").passed(pool.questions, True)
    assert killed.asked + resumed.asked == unbroken.asked


class Faulty(WordingRewriter):
    def __init__(self, spoil, share=1.0):
        self.spoil, self.share, self.rng = spoil, share, Random(0)

    def rewrite(self, requests):
        pairs = zip(requests, super().rewrite(requests), strict=True)
        return [
            self.spoil(request, new) if self.rng.random() < self.share else new
            for request, new in pairs
        ]


def matcher(pool, target=TARGET, held_out=NOTHING, **params):
    return Matcher(pool, target, held_out, MatchedParams(pool="p", rewriter="r", **params), 0)


def failures(*suites):
    return {outcome.fault: outcome.rows for outcome in run_suites(suites) if not outcome.passed}


def test_a_matched_pool_meets_its_target_with_faithful_children(pool):
    matching = matcher(pool)
    questions = matching.matched(Faulty(lambda *_: None, share=0.3))
    lengths = [len(option) for one in questions for option in one.options]
    assert sum(lengths) / len(lengths) == pytest.approx(50, rel=0.1)
    kinds = Counter(
        (one.recording.startswith("English"), one.language == "en") for one in questions
    )
    shares = {kind: count / len(questions) for kind, count in kinds.items()}
    wanted = {(True, True): 0.25, (False, True): 0.52, (False, False): 0.23}
    assert shares == pytest.approx(wanted, rel=0.1)
    assert matching.rejected["not_rewritten"] > 0

    parents = {one.key: one for one in pool.questions}
    assert [one.key for one in questions[: len(parents)]] == list(parents)
    for child in questions[len(parents) :]:
        parent = parents[child.recording, child.origin[-1].split()[-1]]
        assert child.origin[:-1] == parent.origin
        assert child.meaning.options[child.answer] == parent.meaning.options[parent.answer]
        assert survive(parent.rotated(child.answer - parent.answer), child)
    matched = replace(pool, questions=questions)
    assert not failures(
        question_suite(matched, NOTHING), *matching_suites(questions, matching.added)
    )


def longer_when_right(_, new):
    options = [text + " ..." * 9 * (n == new.answer) for n, text in enumerate(new.options)]
    return replace(new, options=tuple(options))


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda _, new: replace(new, stem=f"{new.stem} (99.9 s)"), "citation_changed"),
        (lambda _, new: replace(new, options=new.options[:1] * 2), "options_lost"),
        (lambda request, _: request.question, "wrong_language"),
        (longer_when_right, "given_away_by_length"),
    ],
)
def test_bad_rewrites_are_rejected_and_the_failure_says_so(pool, spoil, cause):
    matching = matcher(pool, rounds=1)
    with pytest.raises(
        InputError, match=rf"still unmatched.*en_on_other is .*rejected: \d+ {cause}"
    ):
        matching.matched(Faulty(spoil))
    grown = pool.questions + matching.added
    assert by_length(grown)["longest_option"] <= most_gain(len(grown))


def test_additions_make_up_for_a_filter_that_favoured_short_options(pool):
    kept = [
        one
        for place, one in enumerate(pool.questions)
        if gains_by_length(one)["shortest_option"] <= 0 or place % 2
    ]
    matching = matcher(replace(pool, questions=kept))
    questions = matching.matched(WordingRewriter())
    assert -by_length(kept)["shortest_option"] > most_gain(len(questions))
    assert max(map(abs, by_length(questions).values())) <= most_gain(len(questions))
    assert not failures(*matching_suites(questions, matching.added))

    spoilt = [longer_when_right(None, one) for one in matching.added]
    assert "gives answers away, and more than before" in failures(
        *matching_suites(kept + spoilt, spoilt)
    )


def test_what_cannot_be_matched_is_explained(pool):
    english = replace(pool, questions=[q for q in pool.questions if q.language == "en"])
    with pytest.raises(InputError, match="no question on non-English audio"):
        matcher(english)
    with pytest.raises(InputError, match=r"would have to grow to \d+.*max_growth"):
        matcher(pool, max_growth=1.5).matched(WordingRewriter())
    thai = Distribution(50, {Pairing(True, "en"): 0.5, Pairing(True, "th"): 0.5})
    with pytest.raises(InputError, match="no wordings in th"):
        matcher(english, thai).matched(WordingRewriter())


def test_a_pool_that_matches_already_gains_nothing(pool):
    matching = matcher(pool, Distribution.of(pool.questions, pool.languages.get))
    assert len(matching.matched(Faulty(None))) == len(pool.questions)


SECRET = Question("eval", "Q1", "Why does O1 sigh at 3.5 s?", ("She is tired.", "It's a joke"))
FIXED = Question("eval", "Q2", "Who speaks first?", ("The higher voice", "The lower voice"))


@pytest.mark.parametrize(
    ("stem", "options", "match"),
    [
        ("WHY does \uff2f1 sigh  at 3.5 s", ("a", "b"), "eval Q1"),
        ("Another stem?", ("it's a JOKE!", "she is tired"), "eval Q1"),
        ("Why does O1 sigh at 9.5 s?", ("She is tired.", "She is bored."), None),
        (FIXED.stem, FIXED.options, None),
        (FIXED.stem, SECRET.options, "eval Q1"),
    ],
)
def test_the_guard_goes_by_content(stem, options, match):
    assert HeldOut([SECRET, FIXED], 0.1).match(Question("train", "x", stem, options)) == match


def test_a_few_matches_are_dropped_and_many_stop_the_run(pool):
    held_out = HeldOut([SECRET], 0.1)
    assert held_out.without_matches([*pool.questions, SECRET]) == pool.questions
    with pytest.raises(InputError, match="more than chance explains"):
        HeldOut(pool.questions, 0.1).without_matches(pool.questions)


def test_the_suites_name_each_faulty_question(pool):
    good = replace(pool.questions[0], options=("a", "b"), answer=0, meaning=None)
    faults = {
        "has no stem": {"stem": " ?"},
        "has not 2 to 8 options": {"options": ("a",)},
        "has blank or equal options": {"options": ("a", "A.")},
        "has no right option": {"answer": 2},
        "has an unknown category": {"category": None},
        "has no language or no origin": {"origin": ()},
        "is not on a recording of the training set": {"recording": "dev"},
        "has the stem or the options of a held-out question": {"options": SECRET.options},
    }
    bad = {fault: replace(good, id=str(n), **faults[fault]) for n, fault in enumerate(faults)}
    suite = question_suite(replace(pool, questions=[good, *bad.values()]), HeldOut([SECRET], 0.1))
    assert failures(suite) == {fault: [" ".join(one.key)] for fault, one in bad.items()}
    assert "there is none" in failures(question_suite(replace(pool, questions=[]), NOTHING))
    long_a = [replace(good, options=("longer", "short"))] * 50
    even = [replace(good, options=("this", "that"))] * 50
    assert failures(*matching_suites(even + long_a, long_a)) == {
        "unbalanced": ["2 options"],
        "gives answers away, and more than before": ["longest_option", "shortest_option"],
    }


def test_a_stored_pool_comes_back_or_says_what_is_wrong(pool, tmp_path):
    pool.write(tmp_path)
    assert Pool.read(tmp_path) == pool
    lines = (tmp_path / QUESTIONS).read_bytes().splitlines(keepends=True)
    (tmp_path / QUESTIONS).write_bytes(b"".join(lines[:5]))
    with pytest.raises(InputError, match=f"has 5 of {len(lines)} questions"):
        Pool.read(tmp_path)
    (tmp_path / SUMMARY).write_text('{"format": 2, "funnel": [], "languages": {}}')
    with pytest.raises(InputError, match="has format 2"):
        Pool.read(tmp_path)
