"""Fits what a method's parameters leave open, on recordings whose conversations are known."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from manyvoices.core.types import Recording
from manyvoices.grouping import fused
from manyvoices.grouping.judgements import Judgements
from manyvoices.grouping.methods import linker
from manyvoices.grouping.params import FusedParams, GroupingParams, HybridParams, PairwiseParams
from manyvoices.grouping.partitions import EXACT_UP_TO, Floats, all_partitions, log_prior, together
from manyvoices.grouping.talk import numbered
from manyvoices.scoring.mcorec import conversation_f1

THRESHOLDS = np.arange(1, 20) / 20
SHRINKAGE = 5.0  # the precision of each weight's Gaussian prior


def fit(
    params: GroupingParams,
    recordings: Sequence[Recording],
    judged: Sequence[Judgements],
    prior: Mapping[str, float],
) -> GroupingParams:
    """`fused` weights are drawn towards `prior`, so that a few recordings cannot ruin them."""
    if isinstance(params, FusedParams) and not params.is_fitted:
        return params.model_copy(update={"weights": _weights(params, recordings, judged, prior)})
    if isinstance(params, PairwiseParams | HybridParams) and not params.is_fitted:
        return params.model_copy(update={"min_similarity": _threshold(params, recordings, judged)})
    return params


def _threshold(
    params: PairwiseParams | HybridParams,
    recordings: Sequence[Recording],
    judged: Sequence[Judgements],
) -> float:
    """The middle one of those with the best mean F1."""
    totals = np.zeros(len(THRESHOLDS))
    for one, judgements in zip(recordings, judged, strict=True):
        link = linker(one, judgements, params)
        totals += [conversation_f1(one, numbered(one, link(limit))) for limit in THRESHOLDS]
    best = THRESHOLDS[np.isclose(totals, totals.max())]
    return float(best[len(best) // 2])


def _weights(
    params: FusedParams,
    recordings: Sequence[Recording],
    judged: Sequence[Judgements],
    prior: Mapping[str, float],
) -> dict[str, float]:
    """Maximise the probability of the true partitions. Fitting pairs one by one would count the
    evidence that they share several times, and give an overconfident posterior."""
    from scipy.optimize import minimize

    by_size: dict[int, list[tuple[Floats, Floats]]] = defaultdict(list)
    for one, judgements in zip(recordings, judged, strict=True):
        found = fused.features(one, (judgements[judge] for judge in params.judges))
        matrices = np.stack(list(found.values()), -1, dtype=float)
        truth = np.array([*numbered(one, (s.conversation for s in one.speakers)).values()])
        # A larger recording counts as several, with conversations kept together where they fit.
        for part in np.array_split(truth.argsort(kind="stable"), -(-len(truth) // EXACT_UP_TO)):
            first, second = np.triu_indices(len(part), 1)
            pairs = matrices[part[first], part[second]], together(truth[None, part])[0]
            by_size[len(part)].append(pairs)
    batches = [
        (
            *map(np.stack, zip(*examples, strict=True)),
            together(all_partitions(size)),
            log_prior(all_partitions(size), params.size_prior),
        )
        for size, examples in by_size.items()
    ]
    centre = np.array([prior.get(name, 0.0) for name in found])

    def loss(weights: Floats) -> tuple[float, Floats]:
        gradient = SHRINKAGE * (weights - centre)
        total = gradient @ (weights - centre) / 2
        for features, true_pairs, partitions, priors in batches:
            scores = features @ weights  # (recordings, pairs)
            logs = scores @ partitions.T + priors
            odds = np.exp(logs - (top := logs.max(1, keepdims=True)))
            total += (np.log(odds.sum(1)) + top[:, 0] - (scores * true_pairs).sum(1)).sum()
            expected = odds @ partitions / odds.sum(1, keepdims=True)
            gradient = gradient + np.einsum("rp,rpf->f", expected - true_pairs, features)
        return float(total), gradient

    best = minimize(loss, centre, jac=True, method="L-BFGS-B").x
    return {name: round(float(weight), 3) for name, weight in zip(found, best, strict=True)}
