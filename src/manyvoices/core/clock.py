"""The rates that all media is converted to, and the one place where times are rounded."""

SAMPLE_RATE = 16_000
FRAME_RATE = 25
SAMPLES_PER_FRAME = SAMPLE_RATE // FRAME_RATE


def to_samples(seconds: float) -> int:
    return round(seconds * SAMPLE_RATE)


def frame_at(seconds: float) -> int:
    """The video frame that is showing at `seconds`."""
    return to_samples(seconds) // SAMPLES_PER_FRAME


def nearest_frame(seconds: float) -> int:
    return (to_samples(seconds) + SAMPLES_PER_FRAME // 2) // SAMPLES_PER_FRAME


def frames_in(samples: int) -> int:
    """How many video frames it takes to cover `samples`."""
    return -(-samples // SAMPLES_PER_FRAME)


def frames_until(seconds: float) -> int:
    return frames_in(to_samples(seconds))
