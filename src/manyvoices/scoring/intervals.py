"""Means over recordings, with 95% intervals from resampling whole recordings."""

from collections.abc import Mapping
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
    totals, counts = np.array([tallies[name] for name in sorted(tallies)], float).T
    value = float(totals.sum() / counts.sum())
    if len(totals) < 2:
        return Estimate(value, None, None)
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(totals), size=len(totals)) for _ in range(RESAMPLES))
    resampled = [totals[draw].sum() / counts[draw].sum() for draw in draws]
    low, high = np.percentile(resampled, [2.5, 97.5])
    return Estimate(value, float(low), float(high))
