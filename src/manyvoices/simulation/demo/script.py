"""What the demo's people say: sentences of six slots, on six topics.

About half of the words share their slot with one that looks the same on the lips (Pete and Matt,
red and wet), as words in real speech do, so lip-reading alone cannot get them all.
"""

import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest

from numpy.random import Generator

Sentence = tuple[str, ...]  # one filler for each slot

NAMES = ("Pete", "Matt", "Ben", "Mick", "Ted", "Sid", "Kate", "Ned")
VERBS = ("packed", "picked", "needs", "gets", "takes", "sells", "found", "chose")
NUMBERS = ("two", "four", "five", "six", "eight", "nine", "ten", "three")
ADJECTIVES = ("big", "pink", "red", "wet", "nice", "light", "old", "fresh")
BACK_CHANNELS = ("Yes", "Right", "Okay", "Sure")


@dataclass(frozen=True)
class Topic:
    things: tuple[str, ...]
    endings: tuple[str, ...]

    @property
    def slots(self) -> tuple[tuple[str, ...], ...]:
        return (NAMES, VERBS, NUMBERS, ADJECTIVES, self.things, self.endings)


TOPICS = (
    Topic(("peas", "beets", "cakes", "leeks"), ("for dinner", "in the kitchen")),
    Topic(("dogs", "ducks", "hens", "goats"), ("on the farm", "at the zoo")),
    Topic(("sails", "decks", "boats", "ships"), ("at sea", "in the harbor")),
    Topic(("bells", "bands", "drums", "flutes"), ("for the show", "on stage")),
    Topic(("belts", "pants", "socks", "coats"), ("for winter", "at the shop")),
    Topic(("weeds", "reeds", "pots", "buds"), ("in the garden", "for spring")),
)

# Every possible sentence belongs to one split, by its text alone.
SPLIT_OF_REMAINDER = ("dev", "eval", "train", "train", "train", "train", "train", "train")


def text_of(sentence: Sentence) -> str:
    return " ".join(sentence) + "."


def draw_sentence(topic: Topic, split: str, rng: Generator) -> Sentence:
    while True:
        sentence = tuple(slot[rng.integers(len(slot))] for slot in topic.slots)
        remainder = zlib.crc32(text_of(sentence).encode()) % len(SPLIT_OF_REMAINDER)
        if SPLIT_OF_REMAINDER[remainder] == split:
            return sentence


def draw_back_channel(rng: Generator) -> Sentence:
    return (BACK_CHANNELS[rng.integers(len(BACK_CHANNELS))],)


def carrier_sentences(topics: tuple[Topic, ...], split: str, rng: Generator) -> list[Sentence]:
    """A few sentences of `split` that between them use every filler of `topics`."""
    carriers: list[Sentence] = []
    said: set[str] = set()
    wanted = {filler for topic in topics for slot in topic.slots for filler in slot}
    while said != wanted:
        candidates = [draw_sentence(topic, split, rng) for topic in topics for _ in range(20)]
        carriers.append(max(candidates, key=lambda sentence: len(set(sentence) - said)))
        said.update(carriers[-1])
    return carriers


def dense_carriers(topics: tuple[Topic, ...], rng: Generator) -> list[Sentence]:
    """Every filler and back-channel just once, near its usual place: half as much to synthesise."""

    def shuffled(fillers: Sequence[str]) -> list[str]:
        return [fillers[index] for index in rng.permutation(len(fillers))]

    openings = zip(*map(shuffled, (NAMES, VERBS, NUMBERS, ADJECTIVES)), strict=True)
    heads: list[Sentence] = [*((word,) for word in shuffled(BACK_CHANNELS)), *openings]
    things = shuffled([thing for topic in topics for thing in topic.things])
    endings = shuffled([ending for topic in topics for ending in topic.endings])
    tails = [(*things[n :: len(endings)], ending) for n, ending in enumerate(endings)]
    return [head + tail for head, tail in zip_longest(heads, tails, fillvalue=())]
