"""WebVTT, one file a speaker."""

import logging
import re
from pathlib import Path

import webvtt
from webvtt.models import Timestamp

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.files import read_text, write_text
from manyvoices.core.types import Segment, Transcript

log = logging.getLogger(__name__)

HEADER = "WEBVTT"
ARROW = "-->"
DECIMAL_COMMA = re.compile(r"(?<=:\d\d),(?=\d)")


def read_vtt(path: Path, speaker: str) -> Transcript:
    """Cues in file order, parsed by the library that the official MCoRec scorer uses."""
    lines = read_text(path).split("\n")
    header = next(
        (n for n, line in enumerate(lines) if line.strip().upper().startswith(HEADER)), -1
    )
    if header < 0:
        raise InputError(
            f"{path} has no {HEADER} line. Start the file with one; "
            "for a silent speaker that line is the whole file."
        )
    lines[header] = ""
    lines = [DECIMAL_COMMA.sub(".", line) if ARROW in line else line for line in lines]
    captions = webvtt.from_string("\n".join([HEADER, "", *lines])).captions

    # The library passes over what it cannot parse without a word, so account for every line.
    skipped = _unused_lines(lines, header, [line for cue in captions for line in cue.lines])
    if skipped and not captions:
        raise InputError(
            f"{path} has no readable cue (line {some_of(skipped)}). Write each as "
            "`00:00:01.000 --> 00:00:02.500` with its text on the next line."
        )
    if skipped:
        log.warning("%s: skipped line %s, which belongs to no valid cue", path, some_of(skipped))
    return tuple(
        Segment(speaker, _seconds(cue.start_time), _seconds(cue.end_time), text)
        for cue in captions
        if (text := " ".join(cue.text.split()))
    )


def write_vtt(path: Path, cues: Transcript) -> None:
    blocks = [HEADER]
    for cue in cues:
        start, end = (Timestamp.from_seconds(time) for time in (cue.start, cue.end))
        blocks.append(f"{start} {ARROW} {end}\n{' '.join(cue.text.replace(ARROW, ' ').split())}")
    write_text(path, "\n\n".join(blocks) + "\n")


def _seconds(time: Timestamp) -> float:
    return float(time.in_milliseconds() / 1000)


def _unused_lines(lines: list[str], header: int, cue_text: list[str]) -> list[int]:
    """Numbers of the lines that hold text, yet are no cue text, cue id, header or note."""
    remaining = [line.strip() for line in reversed(cue_text) if line.strip()]
    unused, aside = [], True
    for index in range(header + 1, len(lines)):
        line = lines[index].strip()
        opens_block = not lines[index - 1].strip() and index > header + 1
        if not line or ARROW in line:
            aside = False
        elif aside or (opens_block and line.split()[0] in ("NOTE", "STYLE", "REGION")):
            aside = True
        elif remaining and line == remaining[-1] and not opens_block:
            remaining.pop()
        elif not (opens_block and index + 1 < len(lines) and ARROW in lines[index + 1]):
            unused.append(index + 1)
    return unused
