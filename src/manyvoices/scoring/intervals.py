"""Means over recordings, with 95% intervals from resampling whole recordings."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

RESAMPLES = 2000
DRAWS_AT_ONCE = 2**18  # bounds the memory, however many recordings there are

# For each recording, a total and a count. The metric is the sum of totals over the sum of counts.
Tallies = Mapping[str, tuple[float, float]]
# Tallies by group, such as a variety of language. The metric is the mean of the groups' metrics.
Groups = Mapping[str, Tallies]


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float | None  # None if a group has one recording, which gives nothing to resample
    high: float | None


def ungrouped(tallies: Tallies) -> Groups:
    return {"all": tallies}


def estimate(tallies: Tallies) -> Estimate:
    return mean_over_groups([tallies])


def estimates(tallies: Mapping[str, Groups]) -> dict[str, Estimate]:
    return {metric: mean_over_groups(list(groups.values())) for metric, groups in tallies.items()}


def mean_over_groups(groups: Sequence[Tallies]) -> Estimate:
    """The unweighted mean of the groups' metrics. Recordings are resampled within each group."""
    value = float(np.mean([rate(tallies) for tallies in groups]))
    if any(len(tallies) < 2 for tallies in groups):
        return Estimate(value, None, None)
    tail = _tail(sum(map(len, groups)), len(groups))
    low, high = np.quantile(resampled(groups).mean(axis=0), [tail, 1 - tail])
    return Estimate(value, float(low), float(high))


def student(freedom: float) -> float:
    """Half of a 95% interval's width, in standard errors."""
    from scipy.special import stdtrit

    return float(stdtrit(freedom, 0.975))


def rate(tallies: Tallies) -> float:
    totals, counts = _columns(tallies)
    return float(totals.sum() / counts.sum())


def resampled(groups: Sequence[Tallies]) -> NDArray[np.float64]:
    """(groups, RESAMPLES). The same recordings get the same draws, so two systems are paired."""
    rng = np.random.default_rng(0)
    return np.array([np.concatenate(list(_rates(tallies, rng))) for tallies in groups])


def _tail(recordings: int, groups: int) -> float:
    """The expanded percentile interval. With tails of 2.5%, eight recordings give 85% coverage."""
    freedom = recordings - groups
    return NormalDist().cdf(-student(freedom) * (recordings / freedom) ** 0.5)


def _rates(tallies: Tallies, rng: np.random.Generator) -> Iterator[NDArray[np.float64]]:
    totals, counts = _columns(tallies)
    block = max(1, DRAWS_AT_ONCE // len(totals))
    for done in range(0, RESAMPLES, block):
        draws = rng.integers(len(totals), size=(min(block, RESAMPLES - done), len(totals)))
        yield totals[draws].sum(axis=1) / counts[draws].sum(axis=1)


def _columns(tallies: Tallies) -> NDArray[np.float64]:
    return np.array([tallies[name] for name in sorted(tallies)], float).T
