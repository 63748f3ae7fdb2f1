"""The usual pitch of a voice, by autocorrelation."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from manyvoices.core.clock import SAMPLE_RATE

FRAME, HOP, FFT = 800, 320, 2048
LAGS = np.arange(SAMPLE_RATE // 500, SAMPLE_RATE // 60)  # 500 down to 60 Hz
OCTAVE_COST = 0.04  # a period's multiples correlate as well as it does
VOICED_CORRELATION, VOICED_ENERGY = 0.6, 0.02  # the second is a share of the loudest frame's


def median_pitch(samples: NDArray[np.float32]) -> float:
    """In Hz; NaN if no frame is voiced."""
    window = np.hanning(FRAME)
    frames = sliding_window_view(np.pad(samples, (0, FRAME)), FRAME)[::HOP] * window
    own, taper = _autocorrelation(frames), _autocorrelation(window)
    energy = own[:, 0]
    correlation = own[:, LAGS] / (energy[:, None] + 1e-12) / (taper[LAGS] / taper[0])
    best = (correlation - OCTAVE_COST * np.log2(LAGS)).argmax(1)
    voiced = correlation[np.arange(len(best)), best] > VOICED_CORRELATION
    voiced &= energy > VOICED_ENERGY * energy.max()
    return SAMPLE_RATE / float(np.median(LAGS[best[voiced]])) if voiced.any() else np.nan


def _autocorrelation(frames: NDArray[np.floating]) -> NDArray[np.floating]:
    return np.fft.irfft(np.abs(np.fft.rfft(frames, FFT)) ** 2)
