"""An ablation's scores as a stage output. Tables and MLflow runs are both made from it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from manyvoices.core.files import check_format, read_json, write_json
from manyvoices.scoring.intervals import Estimate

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
    rows: list[dict[str, Any]]  # the scores behind the metrics, by recording
    settings: dict[str, Any]
    format: int = FORMAT

    @classmethod
    def read(cls, folder: Path) -> "Result":
        result = read_json(folder / FILE, cls)
        check_format(result.format, FORMAT, folder / FILE)
        return result

    def write(self, folder: Path) -> None:
        write_json(folder / FILE, self)

    @property
    def values(self) -> dict[str, float]:
        return {name: found.value for name, found in self.metrics.items()}
