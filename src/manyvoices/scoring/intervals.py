"""Means over recordings, with 95% intervals from resampling whole recordings."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

RESAMPLES = 2000

# For each recording, a total and a count. The metric is the sum of totals over the sum of counts.
Tallies = Mapping[str, tuple[float, float]]


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float | None  # None with one recording, which gives nothing to resample
    high: float | None


def estimate(tallies: Tallies) -> Estimate:
    return mean_over_groups([tallies])


def mean_over_groups(groups: Sequence[Tallies]) -> Estimate:
    """The unweighted mean of the groups' metrics. Recordings are resampled within each group."""
    rng = np.random.default_rng(0)
    values, resampled = [], []
    for tallies in groups:
        totals, counts = np.array([tallies[name] for name in sorted(tallies)], float).T
        values.append(totals.sum() / counts.sum())
        draws = rng.integers(len(totals), size=(RESAMPLES, len(totals)))
        resampled.append(totals[draws].sum(axis=1) / counts[draws].sum(axis=1))
    value = float(np.mean(values))
    if all(len(tallies) < 2 for tallies in groups):
        return Estimate(value, None, None)
    low, high = np.percentile(np.mean(resampled, axis=0), [2.5, 97.5])
    return Estimate(value, float(low), float(high))
