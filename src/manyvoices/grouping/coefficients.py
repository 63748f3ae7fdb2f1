"""Fitted groupings as a file. The package ships one, so that grouping needs no training."""

from dataclasses import dataclass
from pathlib import Path

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.files import read_versioned, write_json
from manyvoices.grouping.params import FusedParams, GroupingParams

FORMAT = 1
SHIPPED = Path(__file__).with_name("coefficients.json")


@dataclass(frozen=True)
class Coefficients:
    fitted_on: str
    groupings: dict[str, GroupingParams]
    format: int = FORMAT

    @classmethod
    def read(cls, path: Path) -> "Coefficients":
        stored = read_versioned(path, cls, FORMAT)
        if unfitted := [name for name, one in stored.groupings.items() if not one.is_fitted]:
            raise InputError(f"{path} lacks the fitted values of {some_of(unfitted)}. Fit again.")
        return stored

    def write(self, path: Path) -> None:
        write_json(path, self)


def shipped_weights() -> dict[str, float]:
    fused = Coefficients.read(SHIPPED).groupings["fused"]
    assert isinstance(fused, FusedParams)
    return fused.weights or {}
