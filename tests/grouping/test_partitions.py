import math
from collections import Counter
from itertools import combinations

import numpy as np
import pytest

from manyvoices.grouping.partitions import Posterior, all_partitions, log_prior, together

PRIOR = (0.02, 0.36, 0.3, 0.25, 0.04)


def planted(sizes, strength, seed):
    """True labels, and scores that are the log likelihood ratios of noisy evidence."""
    truth = np.repeat(np.arange(len(sizes)), sizes)
    noise = np.triu(np.random.default_rng(seed).normal(size=(len(truth),) * 2), 1)
    sign = 2 * np.equal.outer(truth, truth) - 1
    return truth, strength * sign + (2 * strength) ** 0.5 * (noise + noise.T)


def plain_f1(truth, guess):
    true, guessed = (
        {(a, b) for a, b in combinations(range(len(labels)), 2) if labels[a] == labels[b]}
        for labels in (truth, guess)
    )
    return 2 * len(true & guessed) / (len(true) + len(guessed)) if true or guessed else 1


def test_every_partition_is_listed_once():
    for speakers, count in {1: 1, 2: 2, 5: 52, 8: 4140}.items():
        assert len(np.unique(together(all_partitions(speakers)), axis=0)) == count


def test_the_prior_is_that_of_drawing_sizes_and_dealing_people_out():
    prior, rng, drawn = (0.2, 0.3, 0.3, 0.1), np.random.default_rng(0), Counter()
    for sizes in rng.choice([1, 2, 3, 4, 5], (20_000, 4), p=[*prior, 0.1]):
        if 4 in (ends := sizes.cumsum()):
            drawn[tuple(sorted(sizes[ends <= 4]))] += 1
    labels, stated = all_partitions(4), Counter()
    for row, odds in zip(labels, np.exp(log_prior(labels, prior)), strict=True):
        stated[tuple(sorted(np.bincount(row)))] += odds
    for shape, odds in stated.items():
        assert odds / stated.total() == pytest.approx(drawn[shape] / drawn.total(), abs=0.02)


@pytest.mark.parametrize("seed", range(3))
def test_the_answer_has_the_best_expected_f1_of_all(seed):
    posterior = Posterior.of(planted([2, 3], 0.5, seed)[1], PRIOR)
    worlds = list(zip(posterior.labels, posterior.probabilities, strict=True))
    plain = [sum(p * plain_f1(truth, guess) for truth, p in worlds) for guess in posterior.labels]
    assert posterior.expected_f1(posterior.labels) == pytest.approx(plain)
    assert posterior.expected_f1(np.array([posterior.best()]))[0] == pytest.approx(max(plain))


def test_the_best_answer_need_not_be_the_likeliest():
    posterior = Posterior.of(np.zeros((4, 4)), (0.01, 1, 0.01, 0.01))
    assert len(set(posterior.labels[posterior.probabilities.argmax()])) == 2
    assert len(set(posterior.best())) == 1


def test_sizes_are_a_prior_that_evidence_overrules():
    for sizes in ([7], [1, 1], [1, 6]):
        truth, scores = planted(sizes, 30, 0)
        assert plain_f1(truth, Posterior.of(scores, PRIOR).best()) == 1


@pytest.mark.parametrize("strength", [0.3, 3])
@pytest.mark.parametrize("sizes", [[2, 3, 4], [2, 2, 2, 2]])
def test_sampling_agrees_with_enumeration(sizes, strength):
    scores = planted(sizes, strength, len(sizes))[1]
    exact, sampled = Posterior.exact(scores, PRIOR), Posterior.sampled(scores, PRIOR)
    assert sampled.pair_probabilities() == pytest.approx(exact.pair_probabilities(), abs=0.12)
    best, found = exact.expected_f1(np.array([exact.best(), sampled.best()]))
    assert math.isclose(found, best, abs_tol=0.01)


def test_sixty_four_speakers_are_sorted_out():
    truth, scores = planted([2, 3, 4, 3, 2, 2] * 4, 12, 0)
    assert plain_f1(truth, Posterior.of(scores, PRIOR).best()) > 0.97
