"""Sound whose samples hold the number of their turn, and models that can read it."""

from dataclasses import dataclass, field

import numpy as np

from manyvoices.core.clock import SAMPLE_RATE, to_samples
from manyvoices.core.types import Segment, Span
from manyvoices.longform.backbone import Reply

UNIT = 1 / 4096


def turns(count, speakers=2, seconds=3.0, pause=0.5):
    starts = (1 + number * (seconds + pause) for number in range(count))
    return tuple(
        Segment(f"spk_{number % speakers}", start, start + seconds, f"turn {number}")
        for number, start in enumerate(starts)
    )


def samples_of(transcript):
    samples = np.zeros(to_samples(transcript[-1].end + 1), np.float32)
    for number, turn in enumerate(transcript):
        samples[to_samples(turn.start) : to_samples(turn.end)] = (number + 1) * UNIT
    return samples


def speech_spans(samples):
    edges = np.flatnonzero(np.diff(samples != 0, prepend=False, append=False)) / SAMPLE_RATE
    return [Span(*pair) for pair in edges.reshape(-1, 2).tolist()]


def number_of(samples):
    return round(float(samples.max()) / UNIT) - 1


@dataclass
class Ears:
    speakers: int = 2

    def embed(self, sounds):
        return np.eye(8)[[number_of(sound) % self.speakers for sound in sounds]]


@dataclass
class Scribe:
    """A backbone that is always right, until `fault(reply, clip, temperature)` spoils a reply."""

    fault: object = None
    speakers: int = 2
    names_speakers: bool = False
    window_seconds: float = 30
    memory_seconds: float = np.inf
    calls: list = field(default_factory=list)

    def decode(self, clips, temperature=0, seed=0):
        if sum(clip.seconds for clip in clips) > self.memory_seconds:
            raise RuntimeError("DefaultCPUAllocator: can't allocate memory")
        assert all(clip.seconds <= self.window_seconds for clip in clips)
        self.calls.append((temperature, clips))
        replies = [self._reply(clip) for clip in clips]
        if self.fault:
            return [self.fault(*pair, temperature) for pair in zip(replies, clips, strict=True)]
        return replies

    def _reply(self, clip):
        segments, names = [], {}
        for span in speech_spans(clip.samples):
            number = number_of(clip.samples[to_samples(span.start) : to_samples(span.end)])
            name = names.setdefault(number % self.speakers, str(len(names)))
            segments.append(Segment(name, span.start, span.end, f"turn {number}"))
        return Reply(tuple(segments), True, language=clip.language or "fr")
