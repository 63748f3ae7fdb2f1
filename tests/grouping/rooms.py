"""Rooms of simultaneous conversations, as transcripts."""

from itertools import count

import numpy as np

from manyvoices.core.types import Segment
from manyvoices.grouping.inputs import labelled, recording_of

# Only the subjects have more than five letters, which is what the scripted LLM goes by.
SUBJECTS = (
    "garlic onions pepper recipe kitchen dinner butter noodles",
    "football referee stadium penalty striker league trophy tackle",
    "guitar concert melody rhythm singer chorus violin trumpet",
    "planet rocket galaxy meteor saturn eclipse nebula cosmos",
)
SMALL_TALK = "i you we think that the a is was so very quite like then but and"


def room(sizes, seed=0, seconds=90, name=None):
    """People take turns within their conversation, and speakers are listed in a random order."""
    rng, cues, truth = np.random.default_rng(seed), [], {}
    names = (f"spk_{number}" for number in rng.permutation(sum(sizes)))
    for number, size in enumerate(sizes):
        members = [next(names) for _ in range(size)]
        truth |= dict.fromkeys(members, number)
        words, time = f"{SUBJECTS[number % len(SUBJECTS)]} {SMALL_TALK}".split(), rng.uniform(0, 2)
        for turn in count():
            length = int(rng.integers(5, 16))
            if (end := time + 0.3 * length) > seconds:
                break
            text = " ".join(rng.choice(words, length))
            cues.append(Segment(members[turn % size], round(time, 2), round(end, 2), text))
            time = end + rng.uniform(0.1, 0.5) + (size == 1) * 2
    recording = recording_of(name or f"room_{seed}", sorted(truth), tuple(cues), "a test")
    return labelled(recording, truth, "a test")


def truth_of(recording):
    return {speaker.name: speaker.conversation for speaker in recording.speakers}


def blocks(groups):
    return {frozenset(who for who in groups if groups[who] == n) for n in groups.values()}
