"""What the demo's people say: sentences of six slots, on six topics.

Most words share their slot with one that looks much the same on the lips (Pat and Matt, peas and
beans), as words in real speech do, so lip-reading alone cannot get them all.
"""

import zlib
from dataclasses import dataclass

from numpy.random import Generator

Sentence = tuple[str, ...]  # one filler for each slot

NAMES = ("Pat", "Matt", "Ben", "Meg", "Ted", "Kate", "Joe", "Ruth")
VERBS = ("made", "packed", "needs", "takes", "wants", "found", "bought", "chose")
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
    Topic(("peas", "beans", "cakes", "onions"), ("for dinner", "in the kitchen")),
    Topic(("pigs", "hens", "dogs", "goats"), ("on the farm", "at the zoo")),
    Topic(("boats", "masts", "nets", "ships"), ("at sea", "in the harbor")),
    Topic(("bells", "drums", "songs", "flutes"), ("for the band", "on stage")),
    Topic(("hats", "belts", "socks", "coats"), ("for winter", "at the shop")),
    Topic(("seeds", "weeds", "roses", "pots"), ("in the garden", "for spring")),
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
