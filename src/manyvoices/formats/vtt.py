"""WebVTT, one file a speaker."""

import html
import logging
import re
from itertools import pairwise
from pathlib import Path

import webvtt
from webvtt.models import Timestamp

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.files import read_text, write_text
from manyvoices.core.limits import MAX_LABEL_BYTES
from manyvoices.core.types import Segment, Transcript

log = logging.getLogger(__name__)

HEADER = "WEBVTT"
ARROW = "-->"
DECIMAL_COMMA = re.compile(r"(?<=:\d\d),(?=\d)")
TIMES = re.compile(rf"\s*(?:\d+:)?\d\d?:\d\d?\.\d+\s*{ARROW}\s*(?:\d+:)?\d\d?:\d\d?\.\d")
ENTITY = re.compile(r"&#?\w{1,32};")
# The official scorer would count `&lt;` as a word, and takes both kinds of bracket alike.
NO_TAGS = str.maketrans("<>", "[]")


def read_vtt(path: Path, speaker: str, *, as_scored: bool = False) -> Transcript:
    """Cues in file order, parsed by the library that the official MCoRec scorer uses.

    That scorer decodes no entity such as `&amp;`, so `as_scored` leaves them as they are."""
    lines = read_text(path, MAX_LABEL_BYTES).split("\n")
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
    if empty := _empty_cues(lines):
        log.warning("%s: skipped the cue at line %s, which has no text", path, some_of(empty))
    texts = [cue.text for cue in captions]
    if not as_scored:
        texts = [ENTITY.sub(lambda found: html.unescape(found[0]), text) for text in texts]
    elif entities := dict.fromkeys(ENTITY.findall("\n".join(texts))):
        log.warning(
            "%s: the letters of %s count as words, as they do for the official scorer. Write the "
            "characters themselves.",
            *(path, some_of(entities, 3)),
        )
    cues = tuple(
        Segment(speaker, _seconds(cue.start_time), _seconds(cue.end_time), " ".join(words))
        for cue, text in zip(captions, texts, strict=True)
        if (words := text.split())
    )
    if backwards := [cue.start for cue in cues if cue.end < cue.start]:
        log.warning("%s: the cue at %s s ends before it starts", path, some_of(backwards))
    return cues


def write_vtt(path: Path, cues: Transcript) -> None:
    """For the official scorer, so nothing is escaped."""
    blocks = [HEADER]
    for cue in cues:
        start, end = (Timestamp.from_seconds(time) for time in (cue.start, cue.end))
        text = " ".join(cue.text.replace(ARROW, " ").translate(NO_TAGS).split())
        blocks.append(f"{start} {ARROW} {end}\n{text}")
    write_text(path, "\n\n".join(blocks) + "\n")


def _seconds(time: Timestamp) -> float:
    return float(time.in_milliseconds() / 1000)


def _empty_cues(lines: list[str]) -> list[int]:
    return [
        number
        for number, (line, following) in enumerate(pairwise([*lines, ""]), 1)
        if ARROW in line and (not following.strip() or ARROW in following) and TIMES.match(line)
    ]


def _unused_lines(lines: list[str], header: int, cue_text: list[str]) -> list[int]:
    """Numbers of the lines that hold text, yet are no cue text, cue id, header or note."""
    remaining = [line.strip() for line in reversed(cue_text) if line.strip()]
    unused, aside = [], True
    for index in range(header + 1, len(lines)):
        line = lines[index].strip()
        opens_block = not lines[index - 1].strip() and index > header + 1
        if not line or ARROW in line:
            aside = False
            if line and not TIMES.match(line):
                unused.append(index + 1)
        elif aside or (opens_block and line.split()[0] in ("NOTE", "STYLE", "REGION")):
            aside = True
        elif remaining and line == remaining[-1] and not opens_block:
            remaining.pop()
        elif not (opens_block and index + 1 < len(lines) and ARROW in lines[index + 1]):
            unused.append(index + 1)
    return unused
