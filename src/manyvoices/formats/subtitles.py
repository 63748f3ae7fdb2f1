"""One recording with all its speakers, for people to read: WebVTT, SRT and plain text."""

import re
from html import escape
from itertools import groupby
from pathlib import Path

from manyvoices.core.files import write_text
from manyvoices.core.spans import in_order
from manyvoices.core.types import Segment, Transcript

# What players of SRT would take for a line of times, a tag or a style, and what stands in for it.
LOOK_ALIKES = {
    "-->": "\N{RIGHTWARDS ARROW}",
    "<": "\N{SINGLE LEFT-POINTING ANGLE QUOTATION MARK}",
    "{": "\N{FULLWIDTH LEFT CURLY BRACKET}",
}
SRT_MARKUP = re.compile(r"-->|<(?=[/a-zA-Z])|\{(?=\\|\w:)")


def write_voiced_vtt(path: Path, transcript: Transcript) -> None:
    cues = (
        f"\n{_clock(cue.start)} --> {_clock(cue.end)}\n"
        f"<v {escape(cue.speaker, quote=False)}>{escape(cue.text, quote=False)}\n"
        for cue in _cues(transcript)
    )
    write_text(path, "WEBVTT\n" + "".join(cues))


def write_srt(path: Path, transcript: Transcript) -> None:
    """SRT has no escapes, so what would pass for markup is changed."""
    cues = (
        f"{number}\n{_clock(cue.start, ',')} --> {_clock(cue.end, ',')}\n"
        + SRT_MARKUP.sub(lambda found: LOOK_ALIKES[found[0]], f"{cue.speaker}: {cue.text}\n\n")
        for number, cue in enumerate(_cues(transcript), 1)
    )
    write_text(path, "".join(cues))


def write_readable(path: Path, transcript: Transcript) -> None:
    """A paragraph for each turn."""
    turns = (list(turn) for _, turn in groupby(_cues(transcript), key=lambda cue: cue.speaker))
    paragraphs = (
        f"[{_clock(turn[0].start).partition('.')[0]}] {turn[0].speaker}: "
        f"{' '.join(cue.text for cue in turn)}\n"
        for turn in turns
    )
    write_text(path, "\n".join(paragraphs))


def _cues(transcript: Transcript) -> list[Segment]:
    """Each on one line, since a blank line would end a cue."""
    return [
        Segment(" ".join(segment.speaker.split()), segment.start, segment.end, text)
        for segment in in_order(transcript)
        if (text := " ".join(segment.text.split()))
    ]


def _clock(seconds: float, point: str = ".") -> str:
    whole, milliseconds = divmod(round(1000 * max(seconds, 0)), 1000)
    return f"{whole // 3600:02}:{whole // 60 % 60:02}:{whole % 60:02}{point}{milliseconds:03}"
