"""The posterior over partitions of the speakers, and the partition with the best expected F1.

A partition's log probability is, up to a constant, its prior plus the scores of the pairs that it
puts together. Under the prior, conversations draw their sizes independently and people are dealt
to them at random. Pairs are always in the order of `itertools.combinations`.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

EXACT_UP_TO = 8  # speakers, who have 4,140 partitions
CHAINS, COOLING_SWEEPS, SAMPLING_SWEEPS = 128, 24, 12
FURTHER_SIZE = 0.5  # how common a size past the prior's last is, beside the size before it

Floats = NDArray[np.float64]
Labels = NDArray[np.intp]  # (partitions, speakers): each speaker's conversation


@dataclass(frozen=True)
class Posterior:
    labels: Labels
    probabilities: Floats

    @classmethod
    def of(cls, scores: Floats, size_prior: Sequence[float]) -> "Posterior":
        """`scores` is symmetric, (speakers, speakers), and in log odds."""
        return (cls.exact if len(scores) <= EXACT_UP_TO else cls.sampled)(scores, size_prior)

    @classmethod
    def exact(cls, scores: Floats, size_prior: Sequence[float]) -> "Posterior":
        labels = all_partitions(len(scores))
        return cls(labels, _softmax(_evidence(labels, scores) + log_prior(labels, size_prior)))

    @classmethod
    def sampled(cls, scores: Floats, size_prior: Sequence[float]) -> "Posterior":
        """Population annealing: chains of Gibbs moves feel the scores more at each sweep, and
        are resampled between sweeps, so that a chain caught in a poor partition dies out."""
        rng, count = np.random.default_rng(0), len(scores)
        scores = scores - np.diag(scores.diagonal())
        sizes = _log_sizes(count, size_prior)
        labels = rng.integers(count, size=(CHAINS, count))
        felt = np.geomspace(1 / max(np.abs(scores).max(), 1), 1, COOLING_SWEEPS)
        for share, rise in zip(felt, np.diff(felt, append=1), strict=True):
            _sweep(labels, share * scores, sizes, rng)
            fitness = _softmax(rise * _evidence(labels, scores)).cumsum()
            lots = (np.arange(CHAINS) + rng.random()) / CHAINS * fitness[-1]
            labels = labels[fitness.searchsorted(lots)]
        samples = []
        for _ in range(SAMPLING_SWEEPS):
            _sweep(labels, scores, sizes, rng)
            samples.append(labels.copy())
        drawn = CHAINS * SAMPLING_SWEEPS
        return cls(np.concatenate(samples), np.full(drawn, 1 / drawn))

    def pair_probabilities(self) -> Floats:
        return self.probabilities @ together(self.labels)

    def expected_f1(self, candidates: Labels) -> Floats:
        return _ExpectedF1(self)(candidates)

    def best(self) -> list[int]:
        """The best answer need not be likely itself, so the best of the partitions at hand is
        improved by moving speakers and merging conversations for as long as that gains."""
        worth = _ExpectedF1(self)
        candidates, reached = np.vstack([self.labels, np.zeros_like(self.labels[:1])]), -1.0
        while (values := worth(candidates)).max() > reached + 1e-9:
            best, reached = candidates[values.argmax()], values.max()
            candidates = _neighbours(best)
        return [int(label) for label in best]


class _ExpectedF1:
    """F1 is linear in the true pairs once their number is fixed, so one row for each number
    stands for the whole posterior. Rightly leaving everyone alone counts as 1."""

    def __init__(self, posterior: Posterior) -> None:
        pairs = together(posterior.labels)
        self.counts, row = np.unique(pairs.sum(1), return_inverse=True)
        weights = np.equal.outer(np.arange(len(self.counts)), row) * posterior.probabilities
        self.pairs = weights @ pairs
        self.all_alone = weights[self.counts == 0].sum()

    def __call__(self, candidates: Labels) -> Floats:
        guessed = together(candidates)
        count = guessed.sum(1)
        f1 = 2 * (guessed @ self.pairs.T) / np.maximum(np.add.outer(count, self.counts), 1)
        expected: Floats = f1.sum(1) + (count == 0) * self.all_alone
        return expected


@cache
def all_partitions(speakers: int) -> Labels:
    partitions = [[0]]
    for _ in range(speakers - 1):
        partitions = [[*some, new] for some in partitions for new in range(max(some) + 2)]
    return np.array(partitions)


def together(labels: Labels) -> Floats:
    """(partitions, pairs): 1 where the two share a conversation."""
    first, second = np.triu_indices(labels.shape[1], 1)
    return np.asarray(labels[:, first] == labels[:, second], float)


def log_prior(labels: Labels, size_prior: Sequence[float]) -> Floats:
    sizes, count = _sizes(labels), labels.shape[1]
    orders = _log_factorials(count)[np.count_nonzero(sizes, axis=1)]
    prior: Floats = _log_sizes(count, size_prior)[sizes].sum(1) + orders
    return prior


def _log_sizes(speakers: int, size_prior: Sequence[float]) -> Floats:
    """What a conversation of 0, 1 ... `speakers` people adds to the log prior."""
    further = size_prior[-1] * FURTHER_SIZE ** np.arange(1, speakers + 1)
    total = sum(size_prior) + size_prior[-1] * FURTHER_SIZE / (1 - FURTHER_SIZE)
    shares = np.concatenate([[total], size_prior, further])[: speakers + 1] / total
    return np.asarray(np.log(shares) + _log_factorials(speakers))


def _log_factorials(up_to: int) -> Floats:
    return np.cumsum(np.log(np.arange(up_to + 1).clip(1)), dtype=np.float64)


def _sizes(labels: Labels, weights: Floats | None = None) -> NDArray[Any]:
    """(partitions, labels): how many speakers have each label, or the sum of their `weights`."""
    rows, count = labels.shape
    slots = (labels + count * np.arange(rows)[:, None]).ravel()
    tiled = None if weights is None else np.tile(weights, rows)
    return np.bincount(slots, tiled, labels.size).reshape(rows, count)


def _evidence(labels: Labels, scores: Floats) -> Floats:
    return together(labels) @ scores[np.triu_indices(len(scores), 1)]


def _softmax(logs: Floats) -> Floats:
    odds = np.exp(logs - logs.max())
    return np.asarray(odds / odds.sum())


def _sweep(labels: Labels, scores: Floats, log_sizes: Floats, rng: np.random.Generator) -> None:
    """In every chain, draw each speaker's conversation anew, given everyone else's."""
    chains, growth, sizes = np.arange(len(labels)), np.diff(log_sizes), _sizes(labels)
    for speaker, own_scores in enumerate(scores):
        sizes[chains, labels[:, speaker]] -= 1
        used = np.count_nonzero(sizes, axis=1, keepdims=True)
        opening = np.log((used + 1) / (len(scores) - used))  # shared among the unused labels
        logs = _sizes(labels, own_scores) + growth[sizes] + (sizes == 0) * opening
        odds = np.exp((logs - logs.max(1, keepdims=True)).clip(-50)).cumsum(1)
        labels[:, speaker] = (odds < rng.random((len(labels), 1)) * odds[:, -1:]).sum(1)
        sizes[chains, labels[:, speaker]] += 1


def _neighbours(labels: NDArray[np.intp]) -> Labels:
    used, speakers = np.unique(labels), np.arange(len(labels))
    movers = [*np.equal.outer(speakers, speakers), *np.equal.outer(used, labels)]
    return np.array([np.where(who, to, labels) for who in movers for to in (*used, used[-1] + 1)])
