"""What it took to transcribe a recording, and what is still missing from it."""

from dataclasses import asdict, dataclass, field
from pathlib import Path

from manyvoices.core.errors import some_of
from manyvoices.core.files import read_versioned, write_json
from manyvoices.core.types import Span, Transcript

FORMAT = 1


@dataclass
class Report:
    windows: int = 0  # decoded, each retry too
    continued: int = 0  # replies that stopped early, and went on from their last good time
    loops: int = 0
    retries: int = 0  # at a raised temperature
    trimmed: int = 0  # replies that no retry finished
    unheard: int = 0  # segments removed because nobody speaks there
    gaps: int = 0  # stretches of speech without words, decoded again
    smaller_batches: int = 0  # this and the next: times that memory ran out
    smaller_windows: int = 0
    active_seconds: float = 0  # of speech, by the detector
    uncovered_seconds: float = 0
    uncovered: list[Span] = field(default_factory=list)  # gaps that are left

    @property
    def counts(self) -> dict[str, float]:
        return {name: value for name, value in asdict(self).items() if name != "uncovered"}

    def warnings(self) -> list[str]:
        places = some_of(f"{span.start:.1f}-{span.end:.1f} s" for span in self.uncovered)
        notes = {
            "no speech was found": not self.active_seconds,
            f"replies that looped and were retried: {self.loops}": self.loops,
            f"replies that never finished and were trimmed: {self.trimmed}": self.trimmed,
            f"segments removed because nobody speaks there: {self.unheard}": self.unheard,
            "memory ran out, so batches were made smaller": self.smaller_batches,
            "memory ran out, so windows were made shorter": self.smaller_windows,
            f"{self.uncovered_seconds:.1f} s of speech has no words: {places}": self.uncovered,
        }
        return [note for note, applies in notes.items() if applies]


@dataclass(frozen=True)
class Transcription:
    transcript: Transcript
    report: Report


@dataclass(frozen=True)
class Stored:
    format: int
    recordings: dict[str, Transcription]


def write_transcriptions(path: Path, recordings: dict[str, Transcription]) -> None:
    write_json(path, Stored(FORMAT, recordings))


def read_transcriptions(path: Path) -> dict[str, Transcription]:
    return read_versioned(path, Stored, FORMAT).recordings
