"""Training-time changes to mouths and sound. Each returns a new array."""

import math

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from manyvoices.avasr.params import AugmentParams
from manyvoices.core.clock import FRAME_RATE, SAMPLE_RATE
from manyvoices.media.decode import Frames, Samples

WALK_MEMORY = 0.8
BLUR_KERNEL = (5, 5)


def centre_crop(frames: Frames, size: int) -> Frames:
    margin = (frames.shape[1] - size) // 2
    return frames[:, margin : margin + size, margin : margin + size]


def augment_frames(frames: Frames, size: int, params: AugmentParams, rng: Generator) -> Frames:
    margin = (frames.shape[1] - size) // 2
    shift = min(params.crop_shift, margin)
    top, left = margin + rng.integers(-shift, shift + 1, size=2)
    frames = frames[:, top : top + size, left : left + size].copy()
    if params.blur_sigma:
        sigma = rng.uniform(*params.blur_sigma)
        for frame in frames:
            cv2.GaussianBlur(frame, BLUR_KERNEL, sigma, dst=frame)
    if rng.random() < params.rotation_share:
        centre = ((size - 1) / 2, (size - 1) / 2)
        angles = random_walk(len(frames), *params.rotation_degrees, rng)
        for frame, angle in zip(frames, angles, strict=True):
            frame[:] = cv2.warpAffine(
                frame, cv2.getRotationMatrix2D(centre, angle, 1), (size, size)
            )
    if rng.random() < params.brightness_share:
        factors = 1 + random_walk(len(frames), *params.brightness, rng).astype(np.float32)
        frames = np.clip(frames * factors[:, None, None], 0, 255).astype(np.uint8)
    _mask_spans(frames, math.ceil(len(frames) / FRAME_RATE), params.video_mask_frames, rng)
    return frames


def augment_samples(samples: Samples, params: AugmentParams, rng: Generator) -> Samples:
    samples = samples.copy()
    _mask_spans(samples, math.ceil(len(samples) / SAMPLE_RATE / 2), params.wave_mask_samples, rng)
    return samples


def augment_features(
    features: NDArray[np.float32], params: AugmentParams, rng: Generator
) -> NDArray[np.float32]:
    """SpecAugment, on (time, mel bins)."""
    features = features.copy()
    _mask_spans(features.T, params.frequency_masks, params.frequency_mask_bins, rng)
    _mask_spans(features, params.time_masks, int(params.time_mask_share * len(features)), rng)
    return features


def random_walk(count: int, noise: float, limit: float, rng: Generator) -> NDArray[np.float64]:
    """A walk that keeps returning to zero, held within `limit` and smoothed over three frames."""
    memory = WALK_MEMORY ** np.arange(64)
    walk = np.convolve(rng.normal(0, noise, count), memory)[:count].clip(-limit, limit)
    return np.convolve(np.pad(walk, 1, "edge"), np.ones(3) / 3, "valid").astype(np.float64)


def _mask_spans(rows: NDArray[np.generic], count: int, longest: int, rng: Generator) -> None:
    if longest:
        for length in rng.integers(min(longest, len(rows)) + 1, size=count):
            start = rng.integers(len(rows) - length + 1)
            rows[start : start + length] = 0
