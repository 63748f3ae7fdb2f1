"""A transcript as VibeVoice writes it: `[{"Start":1.5,"End":3.25,"Speaker":0,"Content":"Hi."}]`."""

import json
import math
import re
from collections.abc import Iterator
from typing import Any

from manyvoices.core.types import Segment, Transcript

SPELLINGS = {"starttime": "start", "endtime": "end", "speakerid": "speaker", "text": "content"}
ONLY_MARKS = re.compile(r"(\[[^\[\]]*\]\s*)*")
# Among words, other brackets may hold speech.
MARK = re.compile(
    r"\[(silence|noise|music|lyrics?|laughter|(\w+ )?(speech|sounds?))\]", re.IGNORECASE
)


def serialise(transcript: Transcript) -> str:
    """In order of start, with speakers numbered from 0 as they first speak."""
    numbers: dict[str, int] = {}
    objects = [
        {
            "Start": round(float(segment.start), 2),
            "End": round(float(segment.end), 2),
            "Speaker": numbers.setdefault(segment.speaker, len(numbers)),
            "Content": segment.text,
        }
        for segment in sorted(transcript, key=lambda segment: (segment.start, segment.end))
    ]
    return json.dumps(objects, ensure_ascii=False, separators=(",", ":"))


def parse(reply: str, seconds: float) -> Transcript:
    """Every whole segment of speech in `reply`, whatever surrounds it, held within the clip."""
    segments = filter(None, (_segment(fields, seconds) for fields in _objects(reply)))
    return tuple(sorted(segments, key=lambda segment: segment.start))


def _objects(reply: str) -> Iterator[dict[str, Any]]:
    decoder, position = json.JSONDecoder(strict=False), 0
    while (position := reply.find("{", position)) >= 0:
        try:
            found, position = decoder.raw_decode(reply, position)
        except json.JSONDecodeError:
            position += 1
        else:
            keys = (re.sub(r"[ _]", "", key).lower() for key in found)
            yield dict(zip((SPELLINGS.get(key, key) for key in keys), found.values(), strict=True))


def _segment(fields: dict[str, Any], seconds: float) -> Segment | None:
    try:
        start, end = float(fields["start"]), float(fields["end"])
        speaker, text = fields["speaker"], _words(fields["content"])
    except (KeyError, TypeError, ValueError):
        return None
    if speaker in (None, "", "N/A") or not text or math.isnan(start + end):
        return None
    start = min(max(start, 0.0), seconds)
    return Segment(str(speaker), start, min(max(end, start), seconds), text)


def _words(content: str) -> str:
    # An escape can spell half of a surrogate pair, which no file could hold.
    text = " ".join(MARK.sub(" ", content).encode(errors="ignore").decode().split())
    return "" if ONLY_MARKS.fullmatch(text) else text
