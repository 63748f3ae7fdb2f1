"""NIST's line formats: STM for words and RTTM for speaker turns."""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path

from manyvoices.core.errors import InputError
from manyvoices.core.files import read_text, write_text
from manyvoices.core.spans import in_order
from manyvoices.core.types import Segment, Transcript
from manyvoices.formats.names import composed
from manyvoices.formats.times import fault_of, parse_seconds

Row = tuple[str, Segment]  # with its recording

STM_LINE = "recording 1 speaker start end words"
RTTM_LINE = "SPEAKER recording 1 start duration <NA> <NA> speaker <NA> <NA>"


def read_stm(path: Path) -> dict[str, Transcript]:
    """As MeetEval reads it: everything after the end time is words."""
    return _read(path, _stm_row, STM_LINE)


def read_rttm(path: Path) -> dict[str, Transcript]:
    """Turns without words."""
    return _read(path, _rttm_row, RTTM_LINE)


def _read(path: Path, parse: Callable[[list[str]], Row | None], form: str) -> dict[str, Transcript]:
    segments = defaultdict(list)
    for number, line in enumerate(read_text(path).split("\n"), 1):
        fields = line.split()
        if not fields or fields[0].startswith(";") or fields[0] == "SPKR-INFO":
            continue
        if not (row := parse(fields)):
            raise InputError(
                f"{path}, line {number}: write `{form}` with spaces between them and times in "
                f"seconds, not {line[:80]!r}. A comment starts with ;; and RTTM is named .rttm."
            )
        recording, segment = row
        if fault := fault_of(segment.start, segment.end):
            raise InputError(f"{path}, line {number}: it {fault}")
        segments[composed(recording)].append(segment)
    return {recording: tuple(transcript) for recording, transcript in segments.items()}


def _stm_row(fields: list[str]) -> Row | None:
    if len(fields) < 5 or (fields[0] == "SPEAKER" and "<NA>" in fields):
        return None
    start, end = map(parse_seconds, fields[3:5])
    if start is None or end is None:
        return None
    return fields[0], Segment(sys.intern(fields[2]), start, end, " ".join(fields[5:]))


def _rttm_row(fields: list[str]) -> Row | None:
    if not 8 <= len(fields) <= 10 or fields[0].upper() != "SPEAKER":
        return None
    start, seconds = map(parse_seconds, fields[3:5])
    if start is None or seconds is None:
        return None
    return fields[1], Segment(fields[7], start, round(start + seconds, 6), "")


def write_stm(path: Path, transcripts: Mapping[str, Transcript]) -> None:
    lines = (
        f"{recording} 1 {speaker} {s.start:.4f} {s.end:.4f} {' '.join(s.text.split())}\n"
        for recording, speaker, s in _rows(transcripts)
    )
    write_text(path, "".join(lines))


def write_rttm(path: Path, transcripts: Mapping[str, Transcript]) -> None:
    lines = (
        f"SPEAKER {recording} 1 {s.start:.3f} {s.end - s.start:.3f} <NA> <NA> {speaker} <NA> <NA>\n"
        for recording, speaker, s in _rows(transcripts)
    )
    write_text(path, "".join(lines))


def _rows(transcripts: Mapping[str, Transcript]) -> Iterator[tuple[str, str, Segment]]:
    for recording, transcript in transcripts.items():
        for segment in in_order(transcript):
            yield _field(recording), _field(segment.speaker), segment


def _field(name: str) -> str:
    """Spaces part the fields, and a semicolon would make the line a comment."""
    joined = "_".join(name.split())
    return joined if joined and not joined.startswith(";") else f"_{joined}"
