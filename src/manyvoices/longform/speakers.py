"""Grouping voice embeddings into an unknown number of speakers."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.optimize import linear_sum_assignment

from manyvoices.longform.decode_params import SpeakerParams

Floats = NDArray[np.floating]
Labels = NDArray[np.intp]

RELIABLE_SECONDS = 1.0  # a shorter sample is given to a speaker, but founds none
# A group with less speech than both of these is taken for stray samples of other speakers.
SPEAKER_SECONDS, SPEAKER_SHARE = 15.0, 0.08
FINEST_CUT = 256
ROUNDS = 3


def group_voices(
    voices: Floats, seconds: Floats, params: SpeakerParams, apart: Sequence[Sequence[int]] = ()
) -> Labels:
    """A speaker for each row of `voices`. Each list of rows in `apart` gets different ones, as
    far as `params.max` allows."""
    least = min(max([params.min, *map(len, apart)]), params.max, len(voices))
    longest = np.argsort(-seconds, kind="stable")
    founders = longest[: max(least, int((seconds >= RELIABLE_SECONDS).sum()))]
    weighted = voices * seconds[:, None]
    groups = _found(voices[founders], seconds[founders], least, params)
    members = [founders[group] for group in groups]
    for _ in range(ROUNDS):
        centres = np.stack([weighted[rows].sum(0) for rows in members])
        likeness = voices @ (centres / np.linalg.norm(centres, axis=1, keepdims=True)).T
        labels: Labels = likeness.argmax(1)
        for rows in map(np.asarray, apart):
            chosen, speakers = linear_sum_assignment(likeness[rows] * seconds[rows, None], True)
            labels[rows[chosen]] = speakers
        members = [np.flatnonzero(labels == speaker) for speaker in np.unique(labels)]
    return labels


def _found(voices: Floats, seconds: Floats, least: int, params: SpeakerParams) -> list[Labels]:
    """The rows that found each speaker, by average-linkage clustering."""
    if len(voices) == 1:
        return [np.zeros(1, np.intp)]
    tree = linkage(voices, "average", "cosine")
    enough = min(SPEAKER_SECONDS, SPEAKER_SHARE * float(seconds.sum()))

    def groups(cut: float, criterion: str, least_seconds: float) -> list[Labels]:
        labels = fcluster(tree, cut, criterion)
        held = np.bincount(labels, seconds)
        kept = [one for one in np.argsort(-held, kind="stable") if held[one] >= least_seconds]
        return [np.flatnonzero(labels == one) for one in kept if held[one]]

    natural = groups(1 - params.same_voice, "distance", enough)
    count = min(max(len(natural), least), params.max)
    if count == len(natural):
        return natural
    for cut in range(count, min(len(voices), FINEST_CUT) + 1):
        if len(found := groups(cut, "maxclust", enough)) >= count:
            return found[:count]
    return groups(count, "maxclust", 0)
