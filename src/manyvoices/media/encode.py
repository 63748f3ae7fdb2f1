"""H.264 and AAC in MP4, as the corpora ship them."""

from pathlib import Path

import av
import numpy as np

from manyvoices.core.clock import FRAME_RATE, SAMPLE_RATE
from manyvoices.media.decode import Frames, Samples


def write_video(path: Path, frames: Frames, samples: Samples) -> None:
    """The same arguments give the same bytes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    count, height, width = frames.shape
    planes = np.full((count, height * 3 // 2, width), 128, np.uint8)  # YUV 4:2:0 without colour
    planes[:, :height] = np.round(16 + np.arange(256) * 219 / 255).astype(np.uint8)[frames]

    with av.open(f"file:{path}", "w", "mp4", container_options={"fflags": "+bitexact"}) as file:
        video = file.add_stream("libx264", FRAME_RATE, {"preset": "ultrafast", "crf": "20"})
        assert isinstance(video, av.VideoStream)
        video.height, video.width, video.pix_fmt, video.thread_count = height, width, "yuv420p", 1
        audio = file.add_stream("aac", SAMPLE_RATE, {"aac_coder": "fast"}, layout="mono")
        audio.bit_rate = 48_000

        for picture in planes:
            file.mux(video.encode(av.VideoFrame.from_ndarray(picture, format="yuv420p")))
        file.mux(video.encode(None))
        sound = av.AudioFrame.from_ndarray(np.clip(samples, -1, 1)[None], "fltp", "mono")
        sound.sample_rate, sound.pts = SAMPLE_RATE, 0
        file.mux([*audio.encode(sound), *audio.encode(None)])
