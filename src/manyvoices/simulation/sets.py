"""Training sets: the one way by which data reaches training.

A set names its datasets by digest and holds its recipes, so it changes exactly when its data does.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import Field, PositiveFloat, PositiveInt, model_validator

from manyvoices.core.files import read_versioned, write_json
from manyvoices.core.params import Params
from manyvoices.core.types import Recording
from manyvoices.corpora.dataset import Dataset
from manyvoices.media.timeline import Media
from manyvoices.quality.lineage import Lineage
from manyvoices.simulation.mixtures import MixtureParams, Recipes, draw_recipes
from manyvoices.simulation.overlays import OverlayParams, draw_overlays
from manyvoices.simulation.stored_clips import StoredClips

FORMAT = 1
FILE = "set.json"


class PartParams(Params):
    datasets: list[str] = Field(min_length=1)
    window_seconds: PositiveFloat = 50
    # With none of these, the recordings are used as they are.
    phrase_words: tuple[PositiveInt, PositiveInt] | None = None  # cuts clips at their word times
    mixtures: MixtureParams | None = None
    overlays: OverlayParams | None = None

    @model_validator(mode="after")
    def _is_of_one_kind(self) -> Self:
        if sum(map(bool, (self.phrase_words, self.mixtures, self.overlays))) > 1:
            raise ValueError("a part has phrase_words, mixtures or overlays; make a part for each")
        return self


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
        sources = [datasets[dataset] for dataset in part.datasets]
        rng, file = np.random.default_rng([seed, index]), folder / f"{name}.npy"
        if part.mixtures:
            clips = (clip for dataset in sources for clip in dataset.stream())
            np.save(file, draw_recipes(clips, part.mixtures, rng))
        elif part.overlays:
            np.save(file, draw_overlays(_with_media(sources), part.overlays, rng))
    selection = Dataset(data / params.select_on).summary.digest if params.select_on else None
    write_json(folder / FILE, Stored(FORMAT, params, selection))


class TrainingSet:
    def __init__(self, folder: Path, data: Path) -> None:
        stored = read_versioned(folder / FILE, Stored, FORMAT)
        self.folder, self.data, self.params = folder, data, stored.params

    def recordings(self, part: str) -> Sequence[tuple[Recording, Media]]:
        params = self.params.parts[part]
        datasets = (Dataset(self.data / name) for name in params.datasets)
        return StoredClips(datasets) if params.mixtures else _with_media(datasets)

    def recipes(self, part: str) -> Recipes:
        recipes: Recipes = np.load(self.folder / f"{part}.npy")
        return recipes


def _with_media(datasets: Iterable[Dataset]) -> list[tuple[Recording, Media]]:
    return [(recording, dataset.media) for dataset in datasets for recording in dataset.recordings]
