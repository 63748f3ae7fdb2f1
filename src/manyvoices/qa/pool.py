"""Pools: training questions in a folder, with the funnel that led to them and their lineage."""

from dataclasses import dataclass, field
from pathlib import Path

from manyvoices.core.errors import InputError
from manyvoices.core.files import adapter, parse_json, read_lines, read_versioned, write_json
from manyvoices.core.questions import Question, asked_of_each
from manyvoices.core.types import Recording
from manyvoices.corpora.dataset import Dataset
from manyvoices.media.timeline import Media
from manyvoices.quality.lineage import Lineage

FORMAT = 1
SUMMARY, QUESTIONS = "pool.json", "questions.jsonl"


@dataclass(frozen=True)
class Step:
    """One step of the funnel."""

    name: str  # generated, filtered or matched
    questions: int  # in the pool after it
    added: int = 0
    dropped: dict[str, int] = field(default_factory=dict)  # by cause
    measures: dict[str, float] = field(default_factory=dict)


@dataclass(frozen=True)
class Summary:
    format: int
    funnel: tuple[Step, ...]
    languages: dict[str, str]  # of each recording's speech


@dataclass(frozen=True)
class Pool:
    questions: list[Question]
    funnel: tuple[Step, ...]
    languages: dict[str, str]
    lineage: Lineage

    @classmethod
    def read(cls, folder: Path) -> "Pool":
        summary, file = read_versioned(folder / SUMMARY, Summary, FORMAT), folder / QUESTIONS
        questions = [
            parse_json(line, Question, f"{file}, line {number}")
            for number, line in read_lines(file)
        ]
        if len(questions) != (stated := summary.funnel[-1].questions):
            raise InputError(f"{file} has {len(questions)} of {stated} questions. Restore it.")
        return cls(questions, summary.funnel, summary.languages, Lineage.read(folder))

    def write(self, folder: Path) -> None:
        write_json(folder / SUMMARY, Summary(FORMAT, self.funnel, self.languages))
        with (folder / QUESTIONS).open("wb") as file:
            file.writelines(adapter(Question).dump_json(one) + b"\n" for one in self.questions)
        self.lineage.write(folder)

    @property
    def metrics(self) -> dict[str, float]:
        """The funnel under flat names, such as `filtered.dropped.answered_in_silence`."""
        flat: dict[str, float] = {}
        for step in self.funnel:
            dropped = {f"dropped.{cause}": count for cause, count in step.dropped.items()}
            values = {"questions": step.questions, "added": step.added, **dropped, **step.measures}
            flat |= {f"{step.name}.{name}": value for name, value in values.items()}
        return flat

    def by_recording(self, data: Path) -> list[tuple[Recording, Media, list[Question]]]:
        """Each recording that has questions, from the folder of prepared datasets."""
        asked = asked_of_each(self.questions)
        found = []
        for name, digest in self.lineage.datasets.items():
            dataset = Dataset(data / name)
            if dataset.summary.digest != digest:
                raise InputError(
                    f"{dataset.folder} changed after the pool was made. Run dvc repro."
                )
            found += [
                (one, dataset.media, asked[one.id]) for one in dataset.recordings if one.id in asked
            ]
        return found
