"""An ablation's scores as a stage output. Tables and MLflow runs are both made from it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from manyvoices.core.files import read_versioned, write_json
from manyvoices.scoring.intervals import Estimate, Groups

FORMAT = 1
FILE = "result.json"
CLEANED = "_cleaned"  # ends the name of a metric that was measured against cleaned labels


@dataclass(frozen=True)
class Result:
    track: str
    ablation: str
    control: bool  # shows what a part is worth, and is never registered
    split: str
    split_digest: str
    normaliser: str
    metrics: dict[str, Estimate]
    rows: list[dict[str, Any]]  # by recording, or by speaker; with its `language` and `speakers`
    settings: dict[str, Any]
    format: int = FORMAT
    # 0.2.0 stored none of the rest, and no `language` in its rows.
    tallies: dict[str, Groups] = field(default_factory=dict)  # by metric
    cleaned_digest: str | None = None  # of the cleaned labels
    subset: float | None = None

    @classmethod
    def read(cls, folder: Path) -> "Result":
        return read_versioned(folder / FILE, cls, FORMAT)

    def write(self, folder: Path) -> None:
        write_json(folder / FILE, self)

    @property
    def values(self) -> dict[str, float]:
        return {name: found.value for name, found in self.metrics.items()}
