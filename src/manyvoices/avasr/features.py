"""Parakeet's log-mel features, four to a video frame."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from transformers import ParakeetFeatureExtractor

from manyvoices.core.clock import SAMPLE_RATE
from manyvoices.media.decode import Samples


@cache
def _extractor(mel_bins: int) -> ParakeetFeatureExtractor:
    return ParakeetFeatureExtractor(feature_size=mel_bins)


def log_mel(samples: Samples, mel_bins: int) -> NDArray[np.float32]:
    """(time, mel bins), each bin normalised over the whole of `samples`."""
    extracted = _extractor(mel_bins)(samples, sampling_rate=SAMPLE_RATE)
    features: NDArray[np.float32] = extracted["input_features"][
        0, :-1
    ].numpy()  # the last is masked
    return features
