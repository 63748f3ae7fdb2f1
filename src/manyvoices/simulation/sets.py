"""Training sets: the one way by which data reaches training.

A set names its datasets by digest and holds its recipes, so it changes exactly when its data does.
"""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from pydantic import Field, PositiveFloat

from manyvoices.core.files import check_format, read_json, write_json
from manyvoices.core.params import Params
from manyvoices.core.types import Recording
from manyvoices.corpora.dataset import Dataset
from manyvoices.media.timeline import Media
from manyvoices.quality.lineage import Lineage
from manyvoices.simulation.mixtures import MixtureParams, Recipes, draw_recipes

FORMAT = 1
FILE = "set.json"


class PartParams(Params):
    datasets: list[str] = Field(min_length=1)
    window_seconds: PositiveFloat = 50
    mixtures: MixtureParams | None = None  # without it, the recordings are used as they are


class SetParams(Params):
    parts: dict[str, PartParams] = Field(min_length=1)
    select_on: str | None = None  # the dev dataset on which checkpoints are chosen


@dataclass(frozen=True)
class Stored:
    format: int
    params: SetParams
    selection_digest: str | None


def write_set(folder: Path, params: SetParams, data: Path, seed: int) -> None:
    names = sorted({name for part in params.parts.values() for name in part.datasets})
    datasets = {name: Dataset(data / name) for name in names}
    Lineage.joined(map(Lineage.of, datasets.values())).write(folder)
    for index, (name, part) in enumerate(params.parts.items()):
        recordings = [r for dataset in part.datasets for r in datasets[dataset].recordings]
        if part.mixtures:
            recipes = draw_recipes(recordings, part.mixtures, np.random.default_rng([seed, index]))
            np.save(folder / f"{name}.npy", recipes)
    selection = Dataset(data / params.select_on).summary.digest if params.select_on else None
    write_json(folder / FILE, Stored(FORMAT, params, selection))


class TrainingSet:
    def __init__(self, folder: Path, data: Path) -> None:
        stored = read_json(folder / FILE, Stored)
        check_format(stored.format, FORMAT, folder / FILE)
        self.folder, self.data, self.params = folder, data, stored.params

    def recordings(self, part: str) -> list[tuple[Recording, Media]]:
        datasets = (Dataset(self.data / name) for name in self.params.parts[part].datasets)
        return [(r, dataset.media) for dataset in datasets for r in dataset.recordings]

    def recipes(self, part: str) -> Recipes:
        recipes: Recipes = np.load(self.folder / f"{part}.npy")
        return recipes
