"""What `transcribe` gives for a recording."""

from dataclasses import dataclass

from manyvoices.core.types import Transcript


@dataclass(frozen=True)
class Transcribed:
    segments: Transcript
    model: str  # a registered version, a folder, or a hub id with its revision
    conversations: dict[str, int] | None = None  # for each speaker; only from faces
