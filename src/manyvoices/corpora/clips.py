"""A short video of one talker's mouth as a recording."""

from pathlib import Path

from manyvoices.core.clock import FRAME_RATE
from manyvoices.core.types import AudioPiece, Recording, Segment, Span, Speaker, Track
from manyvoices.media.decode import picture_frames


def read_clip(name: str, video: str | Path, talker: str, text: str) -> Recording:
    frames = picture_frames(video)
    duration = frames.stop / FRAME_RATE
    track = Track(str(video), frames.start, frames.stop)
    return Recording(
        id=name,
        duration=duration,
        audio=(AudioPiece(str(video)),),
        speakers=(Speaker(talker, Span(0, duration), (track,)),),
        transcript=(Segment(talker, 0, duration, text),) if text else (),
    )
