"""Turn-taking: who in a conversation says what, and when."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from manyvoices.core.clock import FRAME_RATE, frame_at
from manyvoices.core.types import Span, Transcript
from manyvoices.media.decode import Frames, Samples

PAUSE_SECONDS = (0.25, 0.35)  # mean and deviation between turns; below zero is an overlap
KEEPS_THE_FLOOR = 0.2
BACK_CHANNEL_CHANCE = 0.25


@dataclass(frozen=True)
class Utterance:
    """One sentence, with times from its own start. Its sound is a whole number of frames long."""

    text: str
    samples: Samples
    mouth: NDArray[np.generic]  # one row a frame, in whatever form its talker's `face` draws from
    speech: Span  # the part that is not lead-in or tail
    words: Transcript = ()


@dataclass(frozen=True)
class Turn:
    first: int  # the frame at which the utterance starts
    utterance: Utterance

    @property
    def stop(self) -> int:
        return self.first + len(self.utterance.mouth)

    @property
    def speech(self) -> Span:
        offset, span = self.first / FRAME_RATE, self.utterance.speech
        return Span(offset + span.start, offset + span.end)


class Talker(Protocol):
    def sentence(self, rng: Generator) -> Utterance: ...

    def back_channel(self, rng: Generator) -> Utterance | None: ...

    def face(self, turns: Sequence[Turn], frames: int, rng: Generator) -> Frames:
        """The mouth over a whole recording, at rest between `turns`."""


def converse(talkers: Sequence[Talker], span: Span, rng: Generator) -> list[list[Turn]]:
    """Each talker's turns in one conversation that fills `span`. Nobody overlaps themselves."""
    turns: list[list[Turn]] = [[] for _ in talkers]

    def place(who: int, utterance: Utterance, speech_at: float) -> Turn | None:
        free = turns[who][-1].stop if turns[who] else frame_at(span.start) + 1
        turn = Turn(max(frame_at(speech_at - utterance.speech.start), free), utterance)
        if turn.stop > frame_at(span.end):
            return None
        turns[who].append(turn)
        return turn

    def other_than(who: int) -> int:
        """Someone who has not spoken yet if there is one, so that everybody gets a word in."""
        others = [index for index in range(len(talkers)) if index != who] or [who]
        return int(rng.choice([index for index in others if not turns[index]] or others))

    who = int(rng.integers(len(talkers)))
    time = span.start + rng.uniform(0.1, 1)
    while turn := place(who, talkers[who].sentence(rng), time):
        if len(talkers) > 1 and all(turns) and rng.random() < BACK_CHANNEL_CHANCE:
            listener = other_than(who)
            if reply := talkers[listener].back_channel(rng):
                place(listener, reply, turn.speech.end - rng.uniform(0.3, 1))
        time = turn.speech.end + rng.normal(*PAUSE_SECONDS)
        if not all(turns) or rng.random() > KEEPS_THE_FLOOR:
            who = other_than(who)
    return turns
