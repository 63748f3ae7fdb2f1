"""Sound that is the mean of chosen channels, from one file or several.

Such a piece's path ends in `#channels=0,2`. With a negative start, it leaves out the file's
beginning. Only the stretch that is asked for is decoded, so many cuts of one file stay cheap.
"""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from manyvoices.core.clock import SAMPLE_RATE, to_samples
from manyvoices.core.errors import InputError
from manyvoices.core.types import Recording
from manyvoices.media.address import Address
from manyvoices.media.truncation import require_uncut

BLOCK_SAMPLES = 60 * SAMPLE_RATE  # of an array's many channels, no more is held at once
MARGIN_SAMPLES = 800  # on each side of a stretch, for the resampler's filter


def is_mix(recording: Recording) -> bool:
    return any(Address.of(piece.path).channels for piece in recording.audio)


def mixed(recording: Recording, start: int, stop: int) -> NDArray[np.float32]:
    """Samples `start` to `stop`, silent past the recording's end."""
    samples, count = np.zeros(stop - start, np.float32), 0
    stop = min(stop, to_samples(recording.duration))
    for piece in recording.audio:
        address, shift = Address.of(piece.path), to_samples(piece.start)
        count += len(address.channels)
        with seekable(address.file) as file:
            for first in range(max(start, shift), stop, BLOCK_SAMPLES):
                last = min(first + BLOCK_SAMPLES, stop)
                block = _sum_of(file, list(address.channels), first - shift, last - shift)
                samples[first - start :][: len(block)] += block
    samples /= count
    return samples


@contextmanager
def seekable(path: Path) -> Iterator[soundfile.SoundFile]:
    require_uncut(path)
    try:
        with soundfile.SoundFile(path) as file:
            yield file
    except soundfile.LibsndfileError as error:
        raise InputError(
            f"Cannot take channels or a stretch from {path}: {error.error_string} Restore the "
            "file, or convert it to WAV or FLAC."
        ) from None


def _sum_of(
    file: soundfile.SoundFile, channels: list[int], start: int, stop: int
) -> NDArray[np.float32]:
    # Reading begins where a sample of the file and one of ours coincide.
    period = SAMPLE_RATE // math.gcd(SAMPLE_RATE, file.samplerate)
    first = max(start - MARGIN_SAMPLES, 0) // period * period
    begin, end = (at * file.samplerate // SAMPLE_RATE for at in (first, stop + MARGIN_SAMPLES))
    file.seek(min(begin, file.frames))
    block = file.read(end - begin, "float32", always_2d=True)[:, channels].sum(axis=1)
    if file.samplerate != SAMPLE_RATE:
        block = soxr.resample(block, file.samplerate, SAMPLE_RATE)
    return np.asarray(block[start - first : stop - first], np.float32)
