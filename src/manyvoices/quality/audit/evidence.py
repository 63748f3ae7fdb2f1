"""How much one sense says for or against a transcript being a face's own.

The measure is the correlation of the sense with the cues. An own transcript correlates about as
well as is usual in the split; a stranger's as well as chance allows for cues of that rhythm.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from manyvoices.quality.audit.signals import STEP_SECONDS, Signal

Values = NDArray[np.float64]  # (transcripts,)

MEMORY_STEPS = 20  # lags over which turns and pauses are taken to be correlated
BEST_FIT = 0.98  # keeps Fisher's transform finite
LEAST_SIGNIFICANCE = 2.2  # deviations of chance; the best of eight strangers reaches about 1.4
LEAST_SPREAD = 0.1  # of the expected fit, since a few speakers understate how people differ
POOR_VIEW = 0.02  # the share of faces on which a sense works badly or not at all
TINY = 1e-9


@dataclass(frozen=True)
class Match:
    """One sense of one face against several transcripts, over the steps in which it is seen."""

    fit: Values  # Pearson's correlation
    chance: Values  # its standard deviation for a stranger's transcript
    share: Values  # the mean of the expected speech
    variance: Values  # and its variance
    testable: NDArray[np.bool_]  # there is enough of both speech and silence


def match(signal: Signal, speech: NDArray[np.float32], min_seconds: float) -> Match:
    """`speech` is (transcripts, steps)."""
    seen = ~np.isnan(signal)
    count = max(int(seen.sum()), 1)
    rows = np.vstack([signal, speech])[:, seen].astype(np.float64)
    means = rows.sum(axis=1) / count
    rows -= means[:, None]
    variances = np.vecdot(rows, rows) / count
    rows /= np.sqrt(variances * count + TINY)[:, None]

    # Bartlett's formula: slow signals agree by luck more often than their length suggests.
    lags = range(1, MEMORY_STEPS + 1)
    memory = np.array([np.vecdot(rows[:, lag:], rows[:, :-lag]) for lag in lags])
    inflation = np.maximum(1 + 2 * memory[:, 0] @ memory[:, 1:], 1)
    share = means[1:]
    return Match(
        fit=np.clip(rows[1:] @ rows[0], -BEST_FIT, BEST_FIT),
        chance=np.sqrt(inflation / count),
        share=share,
        variance=variances[1:],
        testable=(np.minimum(share, 1 - share) * count * STEP_SECONDS >= min_seconds)
        & (variances[1:] > TINY),
    )


@dataclass(frozen=True)
class Norm:
    """How well a sense follows the right transcript in this split."""

    separation: float  # of speech from silence, in deviations of the sense's noise
    spread: float  # of fits around the expected one, after Fisher's transform

    @classmethod
    def of(cls, matches: Sequence[Match]) -> "Norm | None":
        """From each face's best transcript in its recording, so that swaps do no harm, and by
        medians, so that a minority of strangers does none. None if the sense tells nothing."""
        best = [
            (m.fit[n], m.chance[n], m.share[n], m.variance[n])
            for m in matches
            if m.testable.any()
            for n in [np.argmax(np.where(m.testable, m.fit, -1))]
        ]
        if not best:
            return None
        fit, chance, share, variance = np.array(best).T
        if upper_median(np.arctanh(fit) / chance) < LEAST_SIGNIFICANCE:
            return None
        noise = np.maximum(variance - fit**2 * share * (1 - share), variance * (1 - BEST_FIT**2))
        separation = upper_median(np.maximum(fit, 0) / np.sqrt(noise))
        excess = np.arctanh(fit) - np.arctanh(cls(separation, 0).expected(share, variance))
        # Wrong labels lie below the norm, so only the upper side shows the honest spread.
        return cls(separation, 1.4826 * upper_median(np.append(excess[excess > 0], 0)))

    def expected(self, share: Values, variance: Values) -> Values:
        """Few words, or cues with pauses in them, leave more of the sense to noise."""
        power = self.separation**2
        fit = np.sqrt(power * variance / (power * share * (1 - share) + 1))
        return np.minimum(fit, BEST_FIT)

    def evidence(self, found: Match) -> Values:
        """The log of the odds that each transcript is the face's own rather than a stranger's."""
        expected = self.expected(found.share, found.variance)
        fit, usual = np.arctanh(found.fit), np.maximum(np.arctanh(expected), TINY)
        chance = found.chance
        spread = np.sqrt(
            np.maximum(self.spread, LEAST_SPREAD * usual) ** 2 + chance**2 * (1 - expected**2)
        )
        # A fit that is better than usual must never count against a transcript.
        distance = (fit - usual) / np.where(fit > usual, np.maximum(spread, chance), spread)
        good_view = -(distance**2) / 2 - np.log(spread)
        # In a poor view the fit lies anywhere from none to the usual one.
        outside = (fit - np.clip(fit, 0, usual)) / chance
        poor_view = -(outside**2) / 2 - np.log(chance + usual / np.sqrt(2 * np.pi))
        own = np.logaddexp(good_view + np.log1p(-POOR_VIEW), poor_view + np.log(POOR_VIEW))
        stranger = -((fit / chance) ** 2) / 2 - np.log(chance)
        return np.where(found.testable, own - stranger, 0)


def upper_median(values: Sequence[float] | Values) -> float:
    return float(np.quantile(values, 0.5, method="higher"))
