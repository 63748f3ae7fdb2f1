"""An audio file's length, without decoding it."""

from pathlib import Path

import soundfile

from manyvoices.core.errors import InputError


def audio_seconds(path: Path) -> float:
    """FFmpeg probes the sound as well as the header, which for WAV takes 40 times as long."""
    if path.suffix.lower() != ".wav":
        from manyvoices.media.decode import duration_of

        return duration_of(path, "audio")
    try:
        return float(soundfile.info(path).duration)
    except soundfile.LibsndfileError as error:
        raise InputError(f"Cannot decode {path}: {error.error_string} Restore the file.") from None
