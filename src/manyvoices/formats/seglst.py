"""SegLST, the JSON transcript format of CHiME and MeetEval."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from pydantic import ConfigDict

from manyvoices.core.errors import InputError
from manyvoices.core.files import write_json
from manyvoices.core.limits import MAX_TEXT_BYTES
from manyvoices.core.types import Segment, Transcript
from manyvoices.formats.json_files import read_foreign_json
from manyvoices.formats.names import composed
from manyvoices.formats.times import fault_of


@dataclass(frozen=True)
class Entry:
    """Others' files have further keys, numbers for names and strings for times."""

    __pydantic_config__ = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)

    session_id: str
    speaker: str
    start_time: float
    end_time: float
    words: str


def write_seglst(path: Path, transcripts: Mapping[str, Transcript]) -> None:
    entries = [
        Entry(recording, segment.speaker, segment.start, segment.end, segment.text)
        for recording, transcript in transcripts.items()
        for segment in transcript
    ]
    write_json(path, entries)


def read_seglst(path: Path) -> dict[str, Transcript]:
    segments = defaultdict(list)
    for index, entry in enumerate(read_foreign_json(path, list[Entry], MAX_TEXT_BYTES)):
        if fault := fault_of(entry.start_time, entry.end_time):
            raise InputError(f"{path}: entry {index} {fault}")
        segment = Segment(entry.speaker, entry.start_time, entry.end_time, entry.words)
        segments[composed(entry.session_id)].append(segment)
    return {recording: tuple(transcript) for recording, transcript in segments.items()}
