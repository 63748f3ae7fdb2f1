"""Where a track's outputs lie. dvc.yaml spells out the same paths."""

from dataclasses import dataclass
from pathlib import Path

from manyvoices.core.params import ParamsFile

AVERAGED = "ema"  # within a model's folder: the same model with its averaged weights


@dataclass(frozen=True)
class Layout:
    root: Path

    @classmethod
    def of(cls, params: ParamsFile, track: str) -> "Layout":
        return cls(params.get("out", Path) / track)

    @property
    def data(self) -> Path:
        return self.root / "data"

    @property
    def checks(self) -> Path:
        return self.root / "checks"

    @property
    def sets(self) -> Path:
        return self.root / "sets"

    @property
    def models(self) -> Path:
        return self.root / "models"

    @property
    def words(self) -> Path:
        return self.root / "words"

    @property
    def results(self) -> Path:
        return self.root / "results"

    @property
    def metrics(self) -> Path:
        return self.root / "metrics"

    @property
    def resume(self) -> Path:
        """No stage's output, since DVC deletes those before it runs the stage."""
        return self.root / "resume"
