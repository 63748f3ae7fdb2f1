"""Long sound that is read a stretch at a time, so that memory does not grow with its length."""

import logging
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np

from manyvoices.core.clock import SAMPLE_RATE, to_samples
from manyvoices.core.errors import InputError
from manyvoices.core.limits import MAX_SECONDS
from manyvoices.core.types import AudioPiece, Recording, Span
from manyvoices.media import decode
from manyvoices.media.decode import Samples
from manyvoices.media.timeline import recording_audio

log = logging.getLogger(__name__)

UNKNOWN_WAV_BYTES = 0x7FFF_0000  # programs that write to a pipe state this size or more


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
        for block in decode.audio_blocks(path):
            length += len(block)
            _require_short(length / SAMPLE_RATE, path)  # not every header states a length
            if not np.isfinite(block).all():
                raise InputError(f"{path} has samples that are not numbers. Export it again.")
            spool.write(block.data)
        if _is_cut_wav(Path(path)):
            log.warning("%s ends before its header says; it may be cut off.", path)
        yield Sound(length, read)


def _is_cut_wav(path: Path) -> bool:
    """FFmpeg takes a WAV's length from the size of its file, and so cannot tell."""
    if path.suffix.lower() != ".wav":
        return False
    with path.open("rb") as file:
        stated = int.from_bytes(file.read(8)[4:], "little")
    return path.stat().st_size < stated < UNKNOWN_WAV_BYTES


def _require_short(seconds: float, path: str | Path) -> None:
    if seconds > MAX_SECONDS:
        raise InputError(f"{path} lasts over {MAX_SECONDS} s, which is the limit. Split it.")
