"""Videos as cameras and other tools write them."""

from fractions import Fraction

import av
import cv2
import numpy as np
from matplotlib.cbook import get_sample_data


def portrait():
    """The public-domain photograph of Grace Hopper in matplotlib, as RGB of 300 x 256."""
    photo = cv2.imread(str(get_sample_data("grace_hopper.jpg", asfileobj=False)))
    return cv2.resize(photo[..., ::-1], (256, 300), interpolation=cv2.INTER_AREA)


def tone(seconds, rate=16_000):
    return (0.3 * np.sin(2 * np.pi * 440 * np.arange(round(seconds * rate)) / rate)).astype("f4")


def counting(count):
    """Pictures with eight white pixels for each unit of their number."""
    place = np.arange(32 * 32).reshape(32, 32, 1).repeat(3, axis=2)
    return [np.uint8(255) * (place < 8 * number) for number in range(count)]


def numbers(frames):
    return np.round(frames.mean(axis=(1, 2)) / 255 * 32 * 32 / 8).astype(int).tolist()


def film(
    path,
    pictures,
    sound=None,
    *,
    fps=25,
    ticks=None,
    rate=16_000,
    codecs=("libx264", "aac"),
    rotation=0,
    options=None,
    muxer=None,
):
    """`ticks` are the pictures' times in 1 / `fps`; `sound` is mono, or (2, samples)."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(f"file:{path}", "w", container_options=muxer or {}) as file:
        if len(pictures):
            video = file.add_stream(codecs[0], Fraction(fps), options or {})
            video.height, video.width = pictures[0].shape[:2]
            video.pix_fmt, video.thread_count = "yuv420p", 1
            if rotation:
                video.set_display_rotation(rotation)
        if sound is not None:
            layout = "mono" if sound.ndim == 1 else "stereo"
            audio = file.add_stream(codecs[1], rate, layout=layout)
            block = av.AudioFrame.from_ndarray(np.atleast_2d(sound), "fltp", layout)
            block.sample_rate, block.pts = rate, 0
            file.mux([*audio.encode(block), *audio.encode(None)])
        for tick, picture in zip(ticks or range(len(pictures)), pictures, strict=True):
            frame = av.VideoFrame.from_ndarray(np.ascontiguousarray(picture), "rgb24")
            frame.pts = tick
            file.mux(video.encode(frame))
        if len(pictures):
            file.mux(video.encode(None))
    return path
