"""H.264 and AAC in MP4, as the corpora ship them, and AVI, FLAC and WAV."""

import wave
from collections.abc import Iterable
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer
from numpy.typing import NDArray

from manyvoices.core.clock import FRAME_RATE, SAMPLE_RATE
from manyvoices.media.decode import Frames, Samples

LUMA = np.round(16 + np.arange(256) * 219 / 255).astype(np.uint8)  # video's black is 16
CRF = "20"
BLOCK_SAMPLES = 1 << 20


def write_video(path: Path, frames: Frames, samples: Samples) -> None:
    """The same arguments give the same bytes."""
    with _created(path, "mp4") as file:
        video = _add_video(
            file, frames.shape[1], frames.shape[2], {"preset": "ultrafast", "crf": CRF}
        )
        audio = file.add_stream("aac", SAMPLE_RATE, {"aac_coder": "fast"}, layout="mono")
        audio.bit_rate = 48_000

        _encode_frames(file, video, frames)
        sound = av.AudioFrame.from_ndarray(np.clip(samples, -1, 1)[None], "fltp", "mono")
        sound.sample_rate, sound.pts = SAMPLE_RATE, 0
        file.mux([*audio.encode(sound), *audio.encode(None)])


def write_mute_video(path: Path, frames: Iterable[NDArray[np.uint8]], size: int) -> None:
    """Encodes square grey frames as they come. A key frame every 2 s keeps seeking cheap."""
    with _created(path, "mp4") as file:
        options = {"preset": "medium", "g": str(2 * FRAME_RATE), "crf": CRF}
        _encode_frames(file, _add_video(file, size, size, options), frames)


def write_avi(path: Path, frames: Frames) -> None:
    """MPEG-4 without sound. The same frames give the same bytes."""
    with _created(path, "avi") as file:
        options = {"flags": "+bitexact", "qmax": "3"}
        video = _add_video(file, frames.shape[1], frames.shape[2], options, "mpeg4")
        _encode_frames(file, video, frames)


def write_flac(path: Path, samples: Samples) -> None:
    with _created(path, "flac") as file:
        audio = file.add_stream("flac", SAMPLE_RATE, layout="mono", format="s16")
        assert isinstance(audio, av.AudioStream)
        for start in range(0, len(samples), BLOCK_SAMPLES):
            block = samples[None, start : start + BLOCK_SAMPLES]
            sound = av.AudioFrame.from_ndarray(np.clip(block, -1, 1), "fltp", "mono")
            sound.sample_rate, sound.pts = SAMPLE_RATE, start
            file.mux(audio.encode(sound))
        file.mux(audio.encode(None))


def write_wav(path: Path, samples: Samples) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        file.setnchannels(1)
        file.setsampwidth(2)
        file.setframerate(SAMPLE_RATE)
        file.writeframes(np.round(np.clip(samples, -1, 1) * 32767).astype(np.int16).tobytes())


def _created(path: Path, form: str) -> OutputContainer:
    path.parent.mkdir(parents=True, exist_ok=True)
    return av.open(f"file:{path}", "w", form, container_options={"fflags": "+bitexact"})


def _add_video(
    file: OutputContainer, height: int, width: int, options: dict[str, str], codec: str = "libx264"
) -> av.VideoStream:
    video = file.add_stream(codec, FRAME_RATE, options)
    assert isinstance(video, av.VideoStream)
    video.height, video.width, video.pix_fmt, video.thread_count = height, width, "yuv420p", 1
    return video


def _encode_frames(
    file: OutputContainer, video: av.VideoStream, frames: Iterable[NDArray[np.uint8]]
) -> None:
    for frame in frames:
        planes = np.full((video.height * 3 // 2, video.width), 128, np.uint8)  # 4:2:0, no colour
        planes[: video.height] = LUMA[frame]
        file.mux(video.encode(av.VideoFrame.from_ndarray(planes, format="yuv420p")))
    file.mux(video.encode(None))
