"""What a microphone in a room makes of speech."""

import numpy as np
from numpy.random import Generator

from manyvoices.core.clock import SAMPLE_RATE
from manyvoices.media.decode import Samples

SPEECH_LEVEL = 0.05  # RMS that leaves headroom for several talkers at once


def amplitude(decibels: float) -> float:
    return float(10 ** (decibels / 20))


def at_level(samples: Samples, decibels: float = 0.0) -> Samples:
    """Scale to `decibels` above the usual speech level. Silence stays silent."""
    level = float(np.sqrt(np.dot(samples, samples) / max(len(samples), 1)))
    return samples * np.float32(SPEECH_LEVEL * amplitude(decibels) / max(level, 1e-4))


def room_noise(length: int, decibels: float, rng: Generator) -> Samples:
    """Pink noise, at `decibels` above the usual speech level."""
    padded = 1 << (length - 1).bit_length()
    spectrum = np.fft.rfft(rng.standard_normal(padded, np.float32))
    spectrum /= np.sqrt(np.maximum(np.fft.rfftfreq(padded, 1 / SAMPLE_RATE), 100))
    return at_level(np.fft.irfft(spectrum)[:length].astype(np.float32), decibels)
