"""Random leading-silence cropping (arXiv 2608.14150): the same speech at other times each epoch."""

import math
from dataclasses import replace

from numpy.random import Generator

from manyvoices.core.clock import SAMPLE_RATE
from manyvoices.core.types import Transcript
from manyvoices.longform.backbone import Clip


def crop_lead_in(clip: Clip, rng: Generator) -> Clip:
    """Drop a uniform number of samples, from none to all that come before the first onset."""
    onset = min((segment.start for segment in clip.transcript), default=0)
    most = min(math.floor(onset * SAMPLE_RATE), len(clip.samples) - 1)
    dropped = int(rng.integers(most, endpoint=True))
    return replace(
        clip, samples=clip.samples[dropped:], transcript=counted_from(dropped, clip.transcript)
    )


def counted_from(sample: int, transcript: Transcript) -> Transcript:
    """`transcript` on a clock that starts at `sample`, which lies at or before its first onset."""
    zero = sample / SAMPLE_RATE
    return tuple(
        replace(segment, start=max(segment.start - zero, 0.0), end=max(segment.end - zero, 0.0))
        for segment in transcript
    )
