"""How a checkpoint came to be: each phase of its training, its ancestors' included."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from manyvoices.core.files import read_versioned, write_json

FORMAT = 1
FILE = "history.json"

Curves = dict[str, list[tuple[int, float]]]  # for each name, (step, value) pairs


@dataclass(frozen=True)
class Phase:
    name: str
    settings: dict[str, Any]
    curves: Curves = field(default_factory=dict)


@dataclass(frozen=True)
class Stored:
    format: int
    phases: list[Phase]


def write_history(folder: Path, phases: Iterable[Phase]) -> None:
    write_json(folder / FILE, Stored(FORMAT, list(phases)))


def read_history(folder: Path) -> list[Phase]:
    return read_versioned(folder / FILE, Stored, FORMAT).phases
