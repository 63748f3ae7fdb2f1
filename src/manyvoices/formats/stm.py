"""NIST's line formats: STM for words and RTTM for speaker turns."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from manyvoices.core.errors import InputError
from manyvoices.core.files import read_text, write_text
from manyvoices.core.spans import in_order
from manyvoices.core.types import Segment, Transcript
from manyvoices.formats.times import parse_seconds


def read_stm(path: Path) -> dict[str, Transcript]:
    """As MeetEval reads it: everything after the end time is words."""
    segments = defaultdict(list)
    for number, line in enumerate(read_text(path).split("\n"), 1):
        fields = line.split()
        if not fields or fields[0].startswith(";"):
            continue
        start, end = map(parse_seconds, fields[3:5]) if len(fields) >= 5 else (None, None)
        if start is None or end is None:
            raise InputError(
                f"{path}, line {number}: write `recording 1 speaker start end words` with spaces "
                f"between them and times in seconds, not {line[:80]!r}. A comment starts with ;;"
            )
        if end < start:
            raise InputError(f"{path}, line {number}: it ends before it starts. Mend its times.")
        segments[fields[0]].append(Segment(fields[2], start, end, " ".join(fields[5:])))
    return {recording: tuple(transcript) for recording, transcript in segments.items()}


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
    """Spaces part the fields, so a name can hold none."""
    for recording, transcript in transcripts.items():
        for segment in in_order(transcript):
            yield "_".join(recording.split()), "_".join(segment.speaker.split()), segment
