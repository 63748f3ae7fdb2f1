"""The published ways from similarities to conversations. Matrices are (speakers, speakers)."""

import numpy as np
from numpy.typing import NDArray

Similarities = NDArray[np.float64]


def complete_linkage(similarities: Similarities, threshold: float) -> list[int]:
    """Labels of groups in which every pair is strictly more similar than `threshold`."""
    from scipy.cluster.hierarchy import fcluster, linkage  # slow to import, and `fused` needs none

    if len(similarities) < 2:
        return [0] * len(similarities)
    distances = 1 - similarities[np.triu_indices(len(similarities), 1)]
    tree = linkage(np.maximum(distances, 0), "complete")
    return [int(label) for label in fcluster(tree, 1 - threshold - 1e-9, "distance")]


def hybrid_linkage(
    active: NDArray[np.bool_],
    topics: Similarities,
    topic_threshold: float,
    overlaps: Similarities,
    overlap_threshold: float,
) -> list[int]:
    """Link the active speakers by topic. Then link those groups and the passive speakers by their
    mean overlap similarity, but never two of the groups."""
    labels = -1 - np.arange(len(active))
    labels[active] = complete_linkage(topics[np.ix_(active, active)], topic_threshold)
    units, unit_of = np.unique(labels, return_inverse=True)
    members = np.equal.outer(units, labels).astype(float)
    members /= members.sum(1, keepdims=True)
    between = members @ overlaps @ members.T
    between[np.ix_(units >= 0, units >= 0)] = 0
    linked = complete_linkage(between, overlap_threshold)
    return [linked[unit] for unit in unit_of]
