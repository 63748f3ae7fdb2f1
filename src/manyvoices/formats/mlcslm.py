"""MLC-SLM's label files: `start<TAB>end<TAB>speaker<TAB>text`, one utterance a line."""

import logging
import re
import sys
from pathlib import Path

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.files import read_text, write_text
from manyvoices.core.limits import MAX_LABEL_BYTES
from manyvoices.core.types import Segment, Transcript
from manyvoices.formats.times import fault_of, parse_seconds

log = logging.getLogger(__name__)

MISTYPED_O = re.compile(r"^[0o](?=[1-9]$)")  # the corpus's speakers are O1 and O2, with a letter
QUOTED = re.compile(r'"(?=.*(?:,|"".))(?:[^"]|"")*"')  # as spreadsheets save a comma or a quote


def read_label_file(path: Path) -> Transcript:
    """In file order. The lines that the organisers' baseline skips in silence are named."""
    segments, unreadable, instant = [], [], []
    for number, line in enumerate(read_text(path, MAX_LABEL_BYTES).split("\n"), 1):
        if not line.strip():
            continue
        if (segment := _segment(line)) is None:
            unreadable.append(number)
        elif segment.end <= segment.start:
            instant.append(number)
        elif fault := fault_of(segment.start, segment.end):
            raise InputError(f"{path}, line {number}: it {fault}")
        else:
            segments.append(segment)
    if not segments and (skipped := sorted(unreadable + instant)):
        raise InputError(
            f"{path} has no readable utterance (line {some_of(skipped)}). Write each as start, "
            "end, speaker and text with tabs between them, and the times in seconds."
        )
    if unreadable:
        log.warning("%s: skipped line %s: not `start end speaker text`", path, some_of(unreadable))
    if instant:
        log.warning("%s: skipped line %s: it does not end after it starts", path, some_of(instant))
    return tuple(segments)


def write_label_file(path: Path, transcript: Transcript) -> None:
    lines = (
        f"{s.start:.3f}\t{s.end:.3f}\t{s.speaker}\t{' '.join(s.text.split())}\n" for s in transcript
    )
    write_text(path, "".join(lines))


def _segment(line: str) -> Segment | None:
    by_tabs = [field.strip() for field in line.strip().split("\t", 3)]
    fields = by_tabs if len(by_tabs) == 4 and by_tabs[1] else line.split(maxsplit=3)
    if len(fields) < 3 or not fields[2]:
        return None
    if len(by_tabs) == 3 and len(fields) == 4 and fields[2].isalpha() and " " in by_tabs[2]:
        return None  # the column of speakers is missing, and the first word would pass for one
    start, end = parse_seconds(fields[0]), parse_seconds(fields[1])
    if start is None or end is None:
        return None
    speaker = sys.intern(MISTYPED_O.sub("O", fields[2]))
    text = " ".join("".join(fields[3:]).split())
    if text.startswith('"') and QUOTED.fullmatch(text):
        text = text[1:-1].replace('""', '"')
    return Segment(speaker, start, end, text)
