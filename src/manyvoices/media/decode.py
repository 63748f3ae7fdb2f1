"""Any media file as 16 kHz mono samples or 25 fps grey frames."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain, groupby, islice, repeat, takewhile
from pathlib import Path
from typing import NamedTuple

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import VideoReformatter
from numpy.typing import NDArray

from manyvoices.core.clock import FRAME_RATE, SAMPLE_RATE, to_samples
from manyvoices.core.errors import InputError
from manyvoices.core.limits import MAX_SECONDS
from manyvoices.media.address import Address
from manyvoices.media.truncation import require_uncut

log = logging.getLogger(__name__)

Samples = NDArray[np.float32]  # (samples,), full scale at 1
Frames = NDArray[np.uint8]  # (frames, height, width)

# Headers round lengths to whole codec frames, so they may promise a little more than they hold.
SHORTFALL_SECONDS = 0.5
BLOCK_SAMPLES = 1 << 16
GAP_SECONDS = 0.05  # a smaller leap in the sound's time stamps is their rounding
# FFmpeg goes by content, and would follow a playlist that is named like a video to other files and
# to addresses. These formats hold their own media.
SELF_CONTAINED = {
    "format_whitelist": "wav,w64,flac,mp3,aac,ogg,aiff,caf,au,nistsphere,asf,amr,ac3,eac3,wv,ape,"
    "mov,matroska,avi,mpeg,mpegts,mpegvideo,h264,hevc,m4v,flv,mxf,dv,nut,rm,yuv4mpegpipe",
    "protocol_whitelist": "file,subfile",
}


class Timed(NamedTuple):
    picture: av.VideoFrame
    first: int  # ticks of the 25 fps clock
    stop: int


@contextmanager
def opened(path: str | Path) -> Iterator[InputContainer]:
    address = Address.of(path)
    try:
        if address.member is None:
            require_uncut(address.file)
        with av.open(
            address.url, container_options=dict(SELF_CONTAINED), metadata_errors="replace"
        ) as container:
            assert isinstance(container, InputContainer)
            yield container
    except av.ArgumentError:
        raise InputError(
            f"Cannot decode {path}: it is a playlist or another file that holds no recording. "
            "Give the media file itself."
        ) from None
    except (av.InvalidDataError, av.EOFError):
        raise InputError(
            f"Cannot decode {path}: it is cut off, damaged or no media file. Restore the file."
        ) from None
    except (av.FFmpegError, PermissionError) as error:
        raise InputError(f"Cannot decode {path}: {error.strerror}. Restore the file.") from None


def _streams(container: InputContainer) -> dict[str, av.stream.Stream]:
    """The first of sound and of pictures. An album's cover is no video."""
    return {
        stream.type: stream
        for stream in reversed(list(container.streams))
        # A file of another kind opens by its extension alone, with a stream that has no rate.
        if (isinstance(stream, av.AudioStream) and stream.codec_context and stream.rate)
        or (stream.type == "video" and not stream.disposition & av.stream.Disposition.attached_pic)
    }


def _stream(container: InputContainer, kind: str, path: str | Path) -> av.stream.Stream:
    if (stream := _streams(container).get(kind)) is None:
        raise InputError(f"{path} has no {kind} stream. Give a file that has one.")
    return stream


def _is_guessed(stream: av.stream.Stream) -> bool:
    """Without a header, FFmpeg takes the first frames' bit rate for that of the whole file. An
    MP3's header shows in the encoder's delay, which it states too."""
    name = stream.container.format.name
    return name in ("aac", "amr") or (name == "mp3" and not stream.start_time)


def _stated_seconds(stream: av.stream.Stream) -> float | None:
    if stream.duration is None or stream.time_base is None or _is_guessed(stream):
        return None
    return float(stream.duration * stream.time_base)


def _origin(stream: av.stream.Stream) -> float:
    return float((stream.start_time or 0) * (stream.time_base or 0))


def _starts(container: InputContainer) -> dict[str, float]:
    """On a player's clock, which starts with the earlier of sound and picture."""
    origins = {kind: _origin(stream) for kind, stream in _streams(container).items()}
    return {kind: origin - min(origins.values()) for kind, origin in origins.items()}


def _require_short(seconds: float, path: str | Path) -> None:
    if seconds > MAX_SECONDS:
        raise InputError(f"{path} lasts over {MAX_SECONDS} s, which is the limit. Split it.")


def _require_whole(stream: av.stream.Stream, seconds: float, path: str | Path) -> None:
    stated = _stated_seconds(stream)
    if stated is not None and seconds < stated - SHORTFALL_SECONDS:
        raise InputError(
            f"{path} is cut off: it holds {seconds:.1f} s of its {stated:.1f} s of "
            f"{stream.type}. Restore the file."
        )


def _seconds(container: InputContainer, kind: str, path: str | Path) -> float:
    stream = _stream(container, kind, path)
    if (stated := _stated_seconds(stream)) is not None:
        return stated
    # Matroska states only its longest stream's length, and a browser's recording not even that.
    end = _origin(stream)
    for packet in container.demux(stream):
        if packet.pts is not None:
            end = max(end, float((packet.pts + (packet.duration or 0)) * (stream.time_base or 0)))
    return end - _origin(stream)


def duration_of(path: str | Path, kind: str) -> float:
    """Seconds of "audio" or "video" that reading the file gives, without decoding it."""
    with opened(path) as container:
        seconds = _seconds(container, kind, path)
        return seconds + (_starts(container)[kind] if kind == "audio" else 0)


def stream_starts(path: str | Path) -> dict[str, float]:
    """For "audio" and "video", if the file has them, the second at which each starts. Sound that
    starts late is read with silence before it; pictures count from their first."""
    with opened(path) as container:
        return _starts(container)


def picture_frames(path: str | Path) -> range:
    """The frames that the pictures cover on the clock of the file's sound."""
    with opened(path) as container:
        count = round(_seconds(container, "video", path) * FRAME_RATE)
        first = round(_starts(container)["video"] * FRAME_RATE)
    return range(first, first + count)


def _mono(frames: Iterable[av.AudioFrame]) -> Iterator[Samples]:
    # Joined files can change their rate or channels on the way, and a resampler takes one form.
    for _, alike in groupby(frames, lambda one: (one.rate, one.layout.name, one.format.name)):
        # Large output frames keep the per-frame Python cost out of long files.
        resampler = av.AudioResampler("fltp", rate=SAMPLE_RATE, frame_size=BLOCK_SAMPLES)
        for frame in chain(alike, [None]):
            for block in resampler.resample(frame):
                channels = block.to_ndarray()
                yield channels.sum(axis=0) / len(channels)  # `mean` would divide in float64


def _silence(seconds: float) -> Iterator[Samples]:
    length = to_samples(seconds)
    for start in range(0, length, BLOCK_SAMPLES):
        yield np.zeros(min(BLOCK_SAMPLES, length - start), np.float32)


def _in_time(container: InputContainer, stream: av.AudioStream) -> Iterator[Samples]:
    """Calls and screen recorders store nothing while the line is down, and stamp what follows."""
    yield from _silence(_starts(container)["audio"])
    frames = container.decode(stream)
    if not container.format.name.startswith(("mov", "matroska")):  # others' stamps can restart
        yield from _mono(frames)
        return
    end, missed = None, 0.0

    def missed_before(frame: av.AudioFrame) -> float:
        nonlocal end, missed
        if end is None:
            end = frame.time or 0.0
        elif (leap := (frame.time or 0.0) - end) > GAP_SECONDS:
            end, missed = end + leap, missed + leap
        end += frame.samples / frame.rate
        return missed

    filled = 0.0
    for total, run in groupby(frames, missed_before):
        yield from _silence(total - filled)
        yield from _mono(run)
        filled = total


def _all_of(container: InputContainer, path: str | Path) -> Iterator[Samples]:
    stream, length = _stream(container, "audio", path), 0
    assert isinstance(stream, av.AudioStream)
    if not _is_guessed(stream):
        _require_short(_stated_seconds(stream) or (container.duration or 0) / av.time_base, path)
    if (count := len(container.streams.audio)) > 1:
        log.warning("%s has %d sound tracks; only the first is heard.", path, count)
    for block in _in_time(container, stream):
        length += len(block)
        _require_short(length / SAMPLE_RATE, path)  # not every header states a length
        if not np.isfinite(block).all():
            raise InputError(f"{path} has samples that are not numbers. Export it again.")
        yield block
    _require_whole(stream, length / SAMPLE_RATE - _starts(container)["audio"], path)


def _joined(blocks: Iterable[Samples]) -> Samples:
    return np.concatenate([np.zeros(0, np.float32), *blocks], dtype=np.float32)


def audio_blocks(path: str | Path) -> Iterator[Samples]:
    """The whole sound, a few seconds at a time."""
    with opened(path) as container:
        yield from _all_of(container, path)


def read_audio(path: str | Path) -> Samples:
    with opened(path) as container:
        samples, stream = _joined(_all_of(container, path)), _stream(container, "audio", path)
        # Other formats' lengths may be estimates, by which real sound would be cut.
        stated = _stated_seconds(stream) if stream.codec_context.name == "aac" else None
        start = _starts(container)["audio"]
    if stated is not None and len(samples) / SAMPLE_RATE < start + stated + SHORTFALL_SECONDS:
        return samples[: to_samples(start + stated)]  # AAC pads its last frame
    return samples


def read_audio_window(path: str | Path, start: int, stop: int) -> Samples | None:
    """Samples `start` to `stop` by seeking, or None for a file in which that is not exact."""
    if Path(path).suffix.lower() not in (".wav", ".flac"):
        return None
    with opened(path) as container:
        stream = _stream(container, "audio", path)
        assert isinstance(stream, av.AudioStream)
        if container.format.name not in ("wav", "flac") or stream.rate != SAMPLE_RATE:
            return None
        if start >= (stream.duration or 0):
            return np.zeros(0, np.float32)
        container.seek(start, stream=stream)  # both formats count time in samples
        frames = takewhile(lambda frame: (frame.pts or 0) < stop, container.decode(stream))
        if (head := next(frames, None)) is None:
            return np.zeros(0, np.float32)
        first = head.pts or 0
        return _joined(_mono(chain([head], frames)))[max(start - first, 0) : stop - first]


def pictures(path: str | Path, first: int = 0) -> Iterator[av.VideoFrame]:
    """The picture on show at each tick of a 25 fps clock from `first`, whatever the file's rate."""
    if (cut := Address.of(path).frames) is None:
        return _pictures(path, first)
    return islice(_pictures(path, cut.start + first), len(cut[first:]))


def _pictures(path: str | Path, first: int) -> Iterator[av.VideoFrame]:
    # In a format without an index, a seek can land late; then aim ever further back.
    early = 0
    while True:
        rest = _timed(path, max(first - early, 0))
        shown = next(rest, None)
        if early >= first or (shown and shown.first <= first):
            break
        early = 2 * early + FRAME_RATE
    if shown is None:
        return

    tick = first
    for following in rest:
        yield from repeat(shown.picture, following.first - tick)
        shown, tick = following, max(tick, following.first)
    yield from repeat(shown.picture, shown.stop - tick)


def _timed(path: str | Path, near: int) -> Iterator[Timed]:
    """The file's own pictures, from a key frame near the tick `near`."""
    with opened(path) as container:
        stream = _stream(container, "video", path)
        assert isinstance(stream, av.VideoStream)
        assert stream.time_base is not None
        _require_short(_stated_seconds(stream) or 0, path)
        stream.thread_count = 1  # callers decode many small files at once
        unit, origin = float(stream.time_base), stream.start_time or 0

        # AVI stores only decoding times, which run late by as many frames as the codec reorders.
        by_decoding = container.format.name == "avi"
        decoded = container.decode(stream)
        head = list(islice(decoded, by_decoding))
        if head:
            origin = head[0].dts or 0
        if near:
            container.seek(origin + int(near / FRAME_RATE / unit), stream=stream)
            head, decoded = [], container.decode(stream)

        end = None
        for picture in chain(head, decoded):
            stamp = picture.dts if by_decoding else picture.pts
            if stamp is None and near and end is None:
                return  # there is no telling where the seek landed
            start = (end or 0) if stamp is None else (stamp - origin) * unit
            end = start + (picture.duration * unit or 1 / float(stream.average_rate or FRAME_RATE))
            _require_short(end, path)
            yield Timed(picture, round(start * FRAME_RATE), round(end * FRAME_RATE))
        if end is not None or not near:
            _require_whole(stream, end or 0, path)


def upright_pictures(path: str | Path) -> Iterator[NDArray[np.uint8]]:
    """RGB at 25 fps, turned as a player would show it."""
    to_rgb = VideoReformatter()
    for picture in pictures(path):
        yield _upright(picture, to_rgb, "rgb24")


def grey_frames(path: str | Path, size: int, first: int = 0) -> Iterator[NDArray[np.uint8]]:
    """Scaled to `size` x `size`."""
    to_grey = VideoReformatter()
    for picture in pictures(path, first):
        grey = _upright(picture, to_grey, "gray")
        if grey.shape != (size, size):
            grey = np.asarray(cv2.resize(grey, (size, size), interpolation=cv2.INTER_AREA))
        yield grey


def read_frames(path: str | Path, size: int, first: int = 0, stop: int | None = None) -> Frames:
    frames = islice(grey_frames(path, size, first), None if stop is None else stop - first)
    return np.fromiter(frames, np.dtype((np.uint8, (size, size))))


def _upright(picture: av.VideoFrame, converter: VideoReformatter, form: str) -> NDArray[np.uint8]:
    """Phones store the sensor's picture, and note the angle at which they were held."""
    pixels = converter.reformat(picture, format=form, threads=1).to_ndarray()
    if turns := round(picture.rotation / 90):
        pixels = np.rot90(pixels, turns)
    return np.ascontiguousarray(pixels, np.uint8)
