"""What a model's fusions take from the lips at each depth, as a stage output."""

from dataclasses import dataclass
from pathlib import Path

from manyvoices.core.files import read_versioned, write_json

FORMAT = 1
FILE = "gates.json"


@dataclass(frozen=True)
class Depth:
    """The lips' share: 1 - g for a gate, and for FiLM the change's size over the result's."""

    mean: float
    low: float  # the 10th and 90th percentiles over encoder steps
    high: float
    talking: float | None  # the mean while the face's owner talks; None if they never do
    silent: float | None
    from_bias: float | None  # what a gate's bias would give alone
    layer_weights: list[float]  # over the visual encoder's states, its input first


@dataclass(frozen=True)
class Gates:
    variant: str
    first_depth: int  # 0 with a fusion ahead of the first layer's
    windows: int
    seconds: float
    depths: list[Depth]


@dataclass(frozen=True)
class Stored:
    format: int
    models: dict[str, Gates]


def write_gates(folder: Path, models: dict[str, Gates]) -> None:
    write_json(folder / FILE, Stored(FORMAT, models))


def read_gates(folder: Path) -> dict[str, Gates]:
    return read_versioned(folder / FILE, Stored, FORMAT).models
