"""Parakeet's log-mel features, four to a video frame.

They equal those of transformers' ParakeetFeatureExtractor, which is several times slower and would
take as long as a small model's training step.
"""

from functools import cache

import numpy as np
import torch
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft
from transformers.audio_utils import mel_filter_bank

from manyvoices.core.clock import SAMPLE_RATE
from manyvoices.media.decode import Samples

WINDOW, HOP, FFT_SIZE = 400, 160, 512
PRE_EMPHASIS = 0.97
LOG_FLOOR, DEVIATION_FLOOR = 2.0**-24, 1e-5
BLOCK = 1024  # frames transformed at once, to stay in cache

_TAPER = np.hanning(WINDOW).astype(np.float32)


@cache
def _filters(mel_bins: int) -> torch.Tensor:
    """Each row twice, to apply to the squares of interleaved real and imaginary parts."""
    bank = mel_filter_bank(
        FFT_SIZE // 2 + 1, mel_bins, 0, SAMPLE_RATE / 2, SAMPLE_RATE, "slaney", "slaney"
    )
    return torch.from_numpy(np.repeat(bank, 2, axis=0).astype(np.float32))


def log_mel(samples: Samples, mel_bins: int) -> NDArray[np.float32]:
    """(time, mel bins), each bin normalised over the whole of `samples`."""
    padded = np.zeros(len(samples) + WINDOW, np.float32)
    emphasised = padded[WINDOW // 2 : -WINDOW // 2]
    emphasised[:] = samples
    emphasised[1:] -= PRE_EMPHASIS * samples[:-1]
    frames = sliding_window_view(padded, WINDOW)[::HOP][: len(samples) // HOP]

    features = np.empty((len(frames), mel_bins), np.float32)
    for start in range(0, len(frames), BLOCK):
        spectrum = fft.rfft(frames[start : start + BLOCK] * _TAPER, FFT_SIZE).view(np.float32)
        # Through torch: numpy's own BLAS threads would fight torch's for the cores.
        power = torch.from_numpy(np.square(spectrum, out=spectrum))
        features[start : start + BLOCK] = (power @ _filters(mel_bins)).numpy()
    np.log(features + LOG_FLOOR, out=features)
    features -= features.mean(axis=0, dtype=np.float64)
    features /= features.std(axis=0, ddof=1) + DEVIATION_FLOOR
    return features
