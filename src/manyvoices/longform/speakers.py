"""Grouping samples of voices into an unknown number of speakers."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.optimize import linear_sum_assignment
from scipy.spatial.distance import cdist

from manyvoices.longform.decode_params import SpeakerParams

Floats = NDArray[np.floating]
Rows = NDArray[np.intp]

RELIABLE_SECONDS = 1.0  # a shorter sample is given to a speaker, but founds none
# A group with less speech than both of these is taken for stray samples of other speakers.
SPEAKER_SECONDS, SPEAKER_SHARE = 15.0, 0.08
PITCH_WEIGHT, LEVEL_WEIGHT = 3.0, 1.5  # of their logarithms, beside an embedding of length 1
FINEST_CUT = 256
ROUNDS = 3


@dataclass(frozen=True)
class Voices:
    """A row for each sample."""

    embeddings: Floats
    log_pitch: Floats  # NaN for a sample without any
    log_level: Floats
    seconds: Floats

    def with_manner(self) -> Floats:
        voiced = ~np.isnan(self.log_pitch)
        pitch = np.where(
            voiced, self.log_pitch, self.log_pitch[voiced].sum() / max(voiced.sum(), 1)
        )
        return np.column_stack(
            [self.embeddings, PITCH_WEIGHT * pitch, LEVEL_WEIGHT * self.log_level]
        )


def group_voices(
    voices: Voices, params: SpeakerParams, apart: Sequence[Sequence[int]] = ()
) -> Rows:
    """A speaker for each sample. Each list of samples in `apart` gets different ones, as far as
    `params.max` allows."""
    seconds = voices.seconds
    least = min(max([params.min, *map(len, apart)]), params.max, len(seconds))
    reliable = max(least, int((seconds >= RELIABLE_SECONDS).sum()))
    founders = np.argsort(-seconds, kind="stable")[:reliable]
    if len(founders) == 1:
        return np.zeros(len(seconds), np.intp)

    points = voices.embeddings
    tree = Tree(timed_linkage(points[founders], seconds[founders]), seconds[founders])
    groups = tree.large(1 - params.same_voice, "distance")
    if len(groups) > params.max:
        groups = tree.exactly(params.max)
    elif len(groups) < least:
        # People who sound alike to the encoder. Pitch and loudness may part them; but both vary
        # too much within one person to help in counting.
        points = voices.with_manner()
        groups = Tree(linkage(points[founders], "ward"), seconds[founders]).exactly(least)
    return _assign(points, seconds, [founders[group] for group in groups], apart)


def timed_linkage(units: Floats, seconds: Floats) -> Floats:
    """SciPy's average linkage by cosine, but with each sample weighed by its length. Otherwise the
    poor embeddings of short segments outvote the good ones, the more so the finer speech is cut."""
    count = len(units)
    means, weights = np.array(units), np.array(seconds, float)
    nodes, sizes, heights = np.arange(count), np.ones(count), np.zeros(count)
    merges: list[tuple[float, ...]] = []
    chain: list[int] = []  # each is nearest to the one before
    while len(merges) < count - 1:
        chain = chain or [int(weights.argmax())]
        last = chain[-1]
        # The mean cosine between two groups is the product of their means.
        distances = np.where(weights > 0, 1 - means @ means[last], np.inf)
        distances[last] = np.inf
        if (nearest := int(distances.argmin())) not in chain:
            chain.append(nearest)
            continue
        pair = [chain.pop(), other := chain.pop()]
        heights[last], sizes[last] = max(distances[other], *heights[pair]), sizes[pair].sum()
        merges.append((*nodes[pair], heights[last], sizes[last]))
        means[last] = np.average(means[pair], 0, weights[pair])
        weights[pair], nodes[last] = (weights[pair].sum(), 0), count + len(merges) - 1

    table = np.array(merges)
    order = np.argsort(table[:, 2], kind="stable")
    renamed = np.concatenate([np.arange(count), count + np.argsort(order)])
    table[:, :2] = np.sort(renamed[table[:, :2].astype(int)])
    return table[order]


@dataclass(frozen=True)
class Tree:
    merges: Floats
    seconds: Floats

    def large(self, cut: float, criterion: str) -> list[Rows]:
        enough = min(SPEAKER_SECONDS, SPEAKER_SHARE * float(self.seconds.sum()))
        return [rows for rows in self._groups(cut, criterion) if self.seconds[rows].sum() >= enough]

    def exactly(self, count: int) -> list[Rows]:
        """From the coarsest cut that has so many large groups, if one has."""
        for cut in range(count, min(len(self.seconds), FINEST_CUT) + 1):
            if len(groups := self.large(cut, "maxclust")) >= count:
                return groups[:count]
        return self._groups(count, "maxclust")

    def _groups(self, cut: float, criterion: str) -> list[Rows]:
        labels = fcluster(self.merges, cut, criterion)
        groups = [np.flatnonzero(labels == label) for label in np.unique(labels)]
        return sorted(groups, key=lambda rows: -self.seconds[rows].sum())


def _assign(
    points: Floats, seconds: Floats, members: list[Rows], apart: Sequence[Sequence[int]]
) -> Rows:
    for _ in range(ROUNDS):
        centres = np.stack([np.average(points[rows], 0, seconds[rows]) for rows in members])
        distances = cdist(points, centres, "sqeuclidean")
        labels: Rows = distances.argmin(1)
        for rows in map(np.asarray, apart):
            chosen, speakers = linear_sum_assignment(distances[rows] * seconds[rows, None])
            labels[rows[chosen]] = speakers
        members = [np.flatnonzero(labels == speaker) for speaker in np.unique(labels)]
    return labels
