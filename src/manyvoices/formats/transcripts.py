"""Transcripts with speakers, by the names of their formats."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

from manyvoices.core.types import Transcript
from manyvoices.formats.seglst import read_seglst, write_seglst
from manyvoices.formats.stm import read_rttm, read_stm, write_rttm, write_stm
from manyvoices.formats.subtitles import write_readable, write_srt, write_voiced_vtt

Write = Callable[[Path, Mapping[str, Transcript]], None]


@dataclass(frozen=True)
class Writer:
    suffix: str
    write: Write  # takes transcripts by recording; subtitles and text take exactly one


def _of_one(write: Callable[[Path, Transcript], None]) -> Write:
    def write_only(path: Path, transcripts: Mapping[str, Transcript]) -> None:
        (transcript,) = transcripts.values()
        write(path, transcript)

    return write_only


WRITERS = {
    "seglst": Writer(".json", write_seglst),
    "stm": Writer(".stm", write_stm),
    "rttm": Writer(".rttm", write_rttm),
    "vtt": Writer(".vtt", _of_one(write_voiced_vtt)),
    "srt": Writer(".srt", _of_one(write_srt)),
    "txt": Writer(".txt", _of_one(write_readable)),
}
READERS = {".json": read_seglst, ".seglst": read_seglst, ".rttm": read_rttm}


def read_transcripts(path: Path) -> dict[str, Transcript]:
    """By recording. A file of any other extension is STM."""
    return READERS.get(path.suffix.lower(), read_stm)(path)
