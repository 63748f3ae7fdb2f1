"""Evidence from rare words that one person says just after another."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from manyvoices.core.types import Segment
from manyvoices.grouping.talk import is_back_channel, timed_words
from manyvoices.grouping.turn_taking import Matrix

RARE = 12  # uses in the whole recording, which needs no word list and so suits any language
EARLIEST, LATEST = 1.0, 15.0  # seconds; sooner, it is likely one utterance heard in two streams
CHANCE_SCALE = 200  # pairs of rare words within reach of each other, for each that matches


def echoes(talk: Sequence[Sequence[Segment]], seconds: float) -> Matrix:
    """For each pair, the words echoed beyond chance. A word counts less the more it is used."""
    uses = defaultdict(list)
    for row, cues in enumerate(talk):
        for word in (word for cue in cues for word in timed_words(cue)):
            if not is_back_channel(word.text):
                uses[word.text].append((word.start, row))

    reach = min((LATEST - EARLIEST) / max(seconds, LATEST), 1)
    near_by_chance = reach * (2 - reach)
    surplus, rare_words = np.zeros((len(talk), len(talk))), np.zeros(len(talk))
    for used in (used for used in uses.values() if len(used) <= RARE):
        times, rows = (np.array(column) for column in zip(*used, strict=True))
        np.add.at(rare_words, rows, 1)
        if len(users := np.unique(rows)) > 1:
            whose = np.equal.outer(users, rows).astype(float)
            apart = np.abs(np.subtract.outer(times, times))
            echoed = whose @ ((apart > EARLIEST) & (apart < LATEST)) @ whose.T > 0
            chance = 1 - (1 - near_by_chance) ** np.outer(whose.sum(1), whose.sum(1))
            surplus[np.ix_(users, users)] += (echoed - chance) * 2 / len(used)
    scaled: Matrix = surplus / np.sqrt(np.outer(rare_words, rare_words) * reach / CHANCE_SCALE + 1)
    return scaled
