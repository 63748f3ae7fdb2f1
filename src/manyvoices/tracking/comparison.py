"""Whether one result is better than another, by more than the choice of recordings explains."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import fmean, stdev
from typing import Any, Literal

import numpy as np

from manyvoices.core.errors import InputError
from manyvoices.scoring.intervals import Estimate, Groups, estimate, resampled, student
from manyvoices.tracking.results import CLEANED, Result

METRICS = {
    "mcorec": ("wer", "conversation_f1", "joint_error", f"wer{CLEANED}", f"joint_error{CLEANED}"),
    "longform": ("tcpmer", "pooled", "der", "tcpmer_der_paired", "recognition", "attribution"),
    "qa": ("accuracy", "macro_accuracy", "chance", "above_chance"),
}
HIGHER_IS_BETTER = frozenset({"conversation_f1", *METRICS["qa"]})  # all others count errors
ROUNDING = 1e-12

Verdict = Literal["better", "worse", "unclear", "same"]


@dataclass(frozen=True)
class Difference(Estimate):
    """A result's figure minus its base's. `same` means on every recording, and `unclear` that the
    interval holds 0, or that there is none."""

    verdict: Verdict


@dataclass(frozen=True)
class Spread:
    by_seed: dict[int, float]
    mean: float
    deviation: float  # the sample's standard deviation
    least: float
    most: float


def gain(metric: str, change: float) -> float:
    """The change, signed so that more is better."""
    return change if metric in HIGHER_IS_BETTER else -change


def why_incomparable(result: Result, base: Result, metric: str) -> str | None:
    if lacking := [one.ablation for one in (result, base) if metric not in one.metrics]:
        return f"{lacking[0]} has no {metric}"
    if result.split_digest != base.split_digest:
        return (
            f"they were scored on different data, {result.split} ({result.split_digest[:8]}) and "
            f"{base.split} ({base.split_digest[:8]})"
        )
    if result.normaliser != base.normaliser:
        return f"their normalisers differ, {result.normaliser} and {base.normaliser}"
    if metric.endswith(CLEANED) and len({result.cleaned_digest, base.cleaned_digest} - {None}) > 1:
        return "their labels were cleaned differently"
    both = [one.tallies[metric] for one in (result, base) if metric in one.tallies]
    if len(both) == 2 and _members(both[0]) != _members(both[1]):
        return "they were scored on different recordings"
    return None


def difference(result: Result, base: Result, metric: str) -> Difference | None:
    """With a paired 95% interval. None if either was stored without its tallies."""
    if reason := why_incomparable(result, base, metric):
        raise InputError(
            f"Cannot compare {result.ablation} with {base.ablation}: {reason}. "
            "Score both on the same split, with `dvc repro`."
        )
    if metric not in result.tallies or metric not in base.tallies:
        return None
    ours, theirs = result.tallies[metric], base.tallies[metric]
    value = result.values[metric] - base.values[metric]
    margin = _margin(ours, theirs)
    low, high = (None, None) if margin is None else (value - margin, value + margin)
    if ours == theirs:
        return Difference(value, low, high, "same")
    if margin is None or abs(value) <= margin + ROUNDING:
        return Difference(value, low, high, "unclear")
    return Difference(value, low, high, "better" if gain(metric, value) > 0 else "worse")


def spread(by_seed: Mapping[int, float]) -> Spread:
    """Of two seeds or more."""
    values = list(by_seed.values())
    return Spread(dict(by_seed), fmean(values), stdev(values), min(values), max(values))


def breakdown(result: Result, metric: str, column: str) -> dict[Any, Estimate]:
    """The metric pooled over the recordings that share a value in a column of the rows, such as
    `language` or `speakers`. Empty for a result that was stored without its tallies."""
    values = {row["recording"]: row.get(column) for row in result.rows}
    parts: dict[Any, dict[str, tuple[float, float]]] = {}
    for tallies in result.tallies.get(metric, {}).values():
        for recording, tally in tallies.items():
            parts.setdefault(values[recording], {})[recording] = tally
    return {value: estimate(parts[value]) for value in sorted(parts)}


def _members(groups: Groups) -> dict[str, set[str]]:
    return {name: set(tallies) for name, tallies in groups.items()}


def _margin(ours: Groups, theirs: Groups) -> float | None:
    """The bootstrap's standard error times Student's t. Its percentiles would be too close
    together with the five to ten recordings that a variety has."""
    names = sorted(ours)
    sizes = np.array([len(ours[name]) for name in names])
    if sizes.min() < 2:
        return None
    changes = resampled([ours[name] for name in names]) - resampled([theirs[n] for n in names])
    variances = changes.var(axis=1) * sizes / (sizes - 1) / len(names) ** 2
    if not variances.any():
        return 0.0
    freedom = variances.sum() ** 2 / (variances**2 / (sizes - 1)).sum()  # Welch-Satterthwaite
    return student(freedom) * float(np.sqrt(variances.sum()))
