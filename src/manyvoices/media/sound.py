"""Long sound that is read a stretch at a time, so that memory does not grow with its length."""

import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Self

import av
import numpy as np

from manyvoices.core.clock import SAMPLE_RATE, to_samples
from manyvoices.core.errors import InputError
from manyvoices.core.limits import MAX_SECONDS
from manyvoices.core.types import AudioPiece, Recording, Span
from manyvoices.media import decode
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

        _require_short(decode.duration_of(path, "audio"), path)
        length = 0
        for block in _blocks(path):
            length += len(block)
            _require_short(length / SAMPLE_RATE, path)  # not every header states a length
            if not np.isfinite(block).all():
                raise InputError(f"{path} has samples that are not numbers. Export it again.")
            spool.write(block.data)
        yield Sound(length, read)


def _blocks(path: str | Path) -> Iterator[Samples]:
    with decode.opened(path) as container:
        stream, length = container.streams.audio[0], 0
        resampler = av.AudioResampler("fltp", rate=SAMPLE_RATE, frame_size=1 << 16)
        for frame in chain(container.decode(stream), [None]):
            for block in resampler.resample(frame):
                length += block.samples
                yield block.to_ndarray().mean(axis=0)
        decode._require_whole(stream, length / SAMPLE_RATE, path)


def _require_short(seconds: float, path: str | Path) -> None:
    if seconds > MAX_SECONDS:
        raise InputError(f"{path} lasts over {MAX_SECONDS} s, which is the limit. Split it.")
