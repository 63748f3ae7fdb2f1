"""An ordinary video of one talking face, as a recording with one speaker."""

import logging
from pathlib import Path

from manyvoices.core.clock import FRAME_RATE, SAMPLE_RATE
from manyvoices.core.errors import InputError
from manyvoices.core.limits import MAX_SECONDS
from manyvoices.core.types import AudioPiece, Recording, Span, Speaker, Track
from manyvoices.formats.names import composed
from manyvoices.media.decode import duration_of, pictures, read_audio, stream_starts

log = logging.getLogger(__name__)

SPEAKER = "spk_0"


def read_face_video(video: Path, mouth: Path | None) -> Recording:
    """The mouth is cropped into the file `mouth`. Without one, `video` shows only a mouth."""
    starts = stream_starts(video)
    if "video" not in starts:
        raise InputError(f"{video} has no picture. Give a video of the speaker's face.")
    if (seconds := duration_of(video, "video")) > MAX_SECONDS:
        raise InputError(f"{video} lasts {seconds:.0f} s; the limit is {MAX_SECONDS} s. Split it.")
    if "audio" not in starts or not (samples := read_audio(video)).any():
        raise InputError(f"{video} has no sound. Give a video in which the speaker can be heard.")
    frames = _crop(video, mouth) if mouth else sum(1 for _ in pictures(video))

    # The sound is moved so that pictures fall on whole frames.
    first = round(starts["video"] * FRAME_RATE)
    sound = AudioPiece(str(video), first / FRAME_RATE - starts["video"])
    track = Track(str(mouth or video), first, first + frames)
    duration = max(track.stop / FRAME_RATE, sound.start + len(samples) / SAMPLE_RATE)
    speaker = Speaker(SPEAKER, Span(0, duration), (track,))
    return Recording(composed(video.stem), duration, (sound,), (speaker,))


def _crop(video: Path, mouth: Path) -> int:
    from manyvoices.media.mouths import crop_video  # imports torch

    cropped = crop_video(video, mouth)
    if cropped.faceless == cropped.frames:
        raise InputError(
            f"{video} shows no face. Give a video with the speaker's whole face in view, or add "
            "--cropped if it shows only the mouth."
        )
    if cropped.faceless:
        log.warning("%s: no face in %d of %d frames", video, cropped.faceless, cropped.frames)
    return cropped.frames
