"""The demo's speakers: a Piper voice with its own pitch, formants, pace and face."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from manyvoices.core.clock import SAMPLE_RATE, SAMPLES_PER_FRAME, frames_in, to_samples
from manyvoices.core.types import Segment, Span
from manyvoices.media.decode import Frames, Samples
from manyvoices.simulation.conversations import Turn, Utterance
from manyvoices.simulation.demo import mouth, script
from manyvoices.simulation.demo.speech import Take, Word, revoice

PAD_SECONDS = 0.1


@dataclass(frozen=True)
class Person:
    name: str
    voice: str
    pitch_hz: float
    formants: float
    stretch: float
    look: mouth.Look

    @classmethod
    def draw(cls, name: str, voice: str, pitch_hz: float, rng: Generator) -> "Person":
        size = rng.uniform(-1, 1)  # a smaller person has both higher pitch and higher formants
        pitch_hz *= 1.25 ** (0.7 * size + 0.3 * rng.uniform(-1, 1))
        return cls(name, voice, pitch_hz, 1.1**size, rng.uniform(0.9, 1.1), mouth.Look.draw(rng))

    def say(
        self, sentence: script.Sentence, takes: Mapping[str, Sequence[Take]], rng: Generator
    ) -> tuple[Samples, list[Word], float]:
        """The sound, the words that it was joined from, and by how much they were stretched."""
        choices = (takes[filler] for filler in sentence)
        words = [word for some in choices for word in some[int(rng.integers(len(some)))]]
        stretch = self.stretch * rng.uniform(0.93, 1.07)
        voiced = revoice(
            np.concatenate([word.samples for word in words]),
            self.pitch_hz * rng.uniform(0.94, 1.06),
            self.formants * rng.uniform(0.99, 1.01),
            stretch,
            seed=int(rng.integers(2**31)),
        )
        return voiced, words, stretch


@dataclass(frozen=True)
class DemoTalker:
    """A person in one conversation. No two of their utterances sound quite the same."""

    person: Person
    takes: Mapping[str, Sequence[Take]]
    topic: script.Topic
    split: str

    def sentence(self, rng: Generator) -> Utterance:
        return self._say(script.draw_sentence(self.topic, self.split, rng), rng)

    def back_channel(self, rng: Generator) -> Utterance:
        return self._say(script.draw_back_channel(rng), rng)

    def face(self, turns: Sequence[Turn], frames: int, rng: Generator) -> Frames:
        poses = mouth.at_rest(frames)
        for turn in turns:
            poses[turn.first : turn.stop] = turn.utterance.mouth
        return mouth.render(poses, self.person.look, rng)

    def _say(self, sentence: script.Sentence, rng: Generator) -> Utterance:
        voiced, words, stretch = self.person.say(sentence, self.takes, rng)
        lead_in = to_samples(PAD_SECONDS)
        frames = frames_in(len(voiced) + 2 * lead_in)
        samples = np.pad(voiced, (lead_in, frames * SAMPLES_PER_FRAME - lead_in - len(voiced)))

        timed, phones, start = [], [], PAD_SECONDS
        for word in words:
            end = start + stretch * len(word.samples) / SAMPLE_RATE
            timed.append(Segment(self.person.name, start, end, word.text))
            phones += [
                mouth.Phone(
                    phone.symbol, start + stretch * phone.start, start + stretch * phone.end
                )
                for phone in word.phones
            ]
            start = end
        poses = mouth.poses_for(phones, frames, rng)
        speech = Span(timed[0].start, timed[-1].end)
        return Utterance(script.text_of(sentence), samples, poses, speech, tuple(timed))
