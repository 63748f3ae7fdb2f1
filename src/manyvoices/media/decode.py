"""Any media file as 16 kHz mono samples or 25 fps grey frames."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice, repeat
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from manyvoices.core.clock import FRAME_RATE, SAMPLE_RATE, to_samples
from manyvoices.core.errors import InputError

Samples = NDArray[np.float32]  # (samples,), full scale at 1
Frames = NDArray[np.uint8]  # (frames, height, width)

# Headers round lengths to whole codec frames, so they may promise a little more than they hold.
SHORTFALL_SECONDS = 0.5


@contextmanager
def opened(path: str | Path) -> Iterator[InputContainer]:
    try:
        with av.open(f"file:{path}") as container:
            assert isinstance(container, InputContainer)
            yield container
    except av.FFmpegError as error:
        raise InputError(f"Cannot decode {path}: {error.strerror}. Restore the file.") from None


def _stream(container: InputContainer, kind: str, path: str | Path) -> av.stream.Stream:
    for stream in container.streams:
        if stream.type == kind:
            return stream
    raise InputError(f"{path} has no {kind} stream. Give a file that has one.")


def _stated_seconds(stream: av.stream.Stream) -> float | None:
    if stream.duration is None or stream.time_base is None:
        return None
    return float(stream.duration * stream.time_base)


def _require_whole(stream: av.stream.Stream, seconds: float, path: str | Path) -> None:
    stated = _stated_seconds(stream)
    if stated is not None and seconds < stated - SHORTFALL_SECONDS:
        raise InputError(
            f"{path} is cut off: it holds {seconds:.1f} s of its {stated:.1f} s of "
            f"{stream.type}. Restore the file."
        )


def duration_of(path: str | Path, kind: str) -> float:
    """Seconds of `kind` ("audio" or "video") in the file, by its header."""
    with opened(path) as container:
        stated = _stated_seconds(_stream(container, kind, path))
        return (container.duration or 0) / av.time_base if stated is None else stated


def read_audio(path: str | Path) -> Samples:
    with opened(path) as container:
        stream = _stream(container, "audio", path)
        assert isinstance(stream, av.AudioStream)
        # Large output frames keep the per-frame Python cost out of long files.
        resampler = av.AudioResampler("fltp", rate=SAMPLE_RATE, frame_size=1 << 16)
        blocks = [out for frame in container.decode(stream) for out in resampler.resample(frame)]
        blocks += resampler.resample(None)
        mono = [block.to_ndarray().mean(axis=0) for block in blocks]
        samples = np.concatenate([np.zeros(0, np.float32), *mono], dtype=np.float32)
        _require_whole(stream, len(samples) / SAMPLE_RATE, path)
        stated = _stated_seconds(stream)
    if stated is not None and len(samples) / SAMPLE_RATE < stated + SHORTFALL_SECONDS:
        return samples[: to_samples(stated)]  # AAC pads its last frame
    return samples


def pictures(path: str | Path, first: int = 0) -> Iterator[av.VideoFrame]:
    """The picture on show at each tick of a 25 fps clock from `first`, whatever the file's rate."""
    with opened(path) as container:
        stream = _stream(container, "video", path)
        assert isinstance(stream, av.VideoStream)
        assert stream.time_base is not None
        stream.thread_count = 1  # callers decode many small files at once
        origin = float((stream.start_time or 0) * stream.time_base)
        if first:
            container.seek(int((origin + first / FRAME_RATE) / stream.time_base), stream=stream)

        tick, shown, ends = first, None, 0.0
        for picture in container.decode(stream):
            while shown is not None and tick < round((picture.time - origin) * FRAME_RATE):
                yield shown
                tick += 1
            shown, ends = (
                picture,
                picture.time - origin + 1 / float(stream.average_rate or FRAME_RATE),
            )
        if shown is not None:
            yield from repeat(shown, round(ends * FRAME_RATE) - tick)
        _require_whole(stream, ends, path)


def read_frames(path: str | Path, size: int, first: int = 0, stop: int | None = None) -> Frames:
    """Grey frames, scaled to `size` x `size`."""
    to_grey = VideoReformatter()
    frames = []
    for picture in islice(pictures(path, first), None if stop is None else stop - first):
        grey = to_grey.reformat(picture, format="gray", threads=1).to_ndarray()
        if grey.shape != (size, size):
            grey = cv2.resize(grey, (size, size), interpolation=cv2.INTER_AREA)
        frames.append(grey)
    return np.array(frames, np.uint8).reshape(-1, size, size)
