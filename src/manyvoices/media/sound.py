"""Long sound that is read a stretch at a time, so that memory does not grow with its length."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np

from manyvoices.core.clock import SAMPLE_RATE, to_samples
from manyvoices.core.types import AudioPiece, Recording, Span
from manyvoices.media import decode
from manyvoices.media.channels import is_mix, mixed
from manyvoices.media.decode import Samples
from manyvoices.media.timeline import recording_audio


@dataclass(frozen=True)
class Sound:
    length: int  # samples
    read: Callable[[int, int], Samples]

    @classmethod
    def of(cls, samples: Samples) -> Self:
        return cls(len(samples), lambda first, stop: samples[first:stop])

    @property
    def seconds(self) -> float:
        return self.length / SAMPLE_RATE

    def during(self, span: Span) -> Samples:
        first, stop = (min(to_samples(time), self.length) for time in (span.start, span.end))
        return self.read(first, stop)


@contextmanager
def sound_of(recording: Recording) -> Iterator[Sound]:
    match recording.audio:
        case _ if is_mix(recording):
            yield Sound(to_samples(recording.duration), partial(mixed, recording))
        case (AudioPiece(path, 0),):
            with spooled(path) as sound:
                yield sound
        case _:
            yield Sound.of(recording_audio(recording))


@contextmanager
def spooled(path: str | Path) -> Iterator[Sound]:
    """Decodes the file once into a temporary one, since few codecs can seek to a sample."""
    with tempfile.TemporaryFile() as spool:

        def read(first: int, stop: int) -> Samples:
            spool.seek(first * np.float32().itemsize)
            return np.fromfile(spool, np.float32, stop - first)

        length = 0
        for block in decode.audio_blocks(path):
            length += len(block)
            spool.write(block.data)
        yield Sound(length, read)
