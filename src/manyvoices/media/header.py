"""An audio file's length, without decoding it."""

from contextlib import suppress
from pathlib import Path

import soundfile

from manyvoices.core.files import reading
from manyvoices.media.truncation import require_uncut


def audio_seconds(path: Path) -> float:
    """FFmpeg probes the sound as well as the header, which for WAV takes 40 times as long."""
    with reading(path), path.open("rb") as file:
        is_wav = file.read(4) == b"RIFF"
    if is_wav:
        require_uncut(path)
        with suppress(soundfile.LibsndfileError):  # it knows fewer codecs
            if seconds := float(soundfile.info(path).duration):
                return seconds

    from manyvoices.media.decode import duration_of

    return duration_of(path, "audio")
