"""What the readers of a user's own conversations share."""

import re
from collections.abc import Iterable
from pathlib import Path

from manyvoices.core.files import natural_order
from manyvoices.core.types import AudioPiece, Recording, Span, Speaker, Transcript
from manyvoices.corpora.languages import with_languages
from manyvoices.corpora.reading import Fault, gathered
from manyvoices.formats.names import composed


def own_id(name: str) -> str:
    """STM and answer lines cannot hold a space, and question files name a recording by a path."""
    return re.sub(r"[\s/\\]+", "_", composed(name).strip())


def conversation(
    name: str,
    duration: float,
    audio: Iterable[AudioPiece],
    transcript: Transcript | None,
    language: str | None,
) -> Recording:
    names = sorted({segment.speaker for segment in transcript or ()}, key=natural_order)
    speakers = tuple(Speaker(speaker, Span(0, duration)) for speaker in names)
    return Recording(name, duration, tuple(audio), speakers, transcript, language=language)


def finished(attempts: Iterable[Recording | Fault], folder: Path) -> list[Recording]:
    found = list(attempts)
    readable = with_languages([one for one in found if isinstance(one, Recording)], folder)
    return gathered([*readable, *(one for one in found if isinstance(one, Fault))])
