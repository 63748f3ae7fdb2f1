"""All parameters together."""

from pathlib import Path
from typing import Self

from pydantic import NonNegativeInt, model_validator

from manyvoices.core.params import Params
from manyvoices.quality.leaks import LeakParams
from manyvoices.simulation.demo.params import DemoParams
from manyvoices.simulation.from_clips import ClipRecordingParams
from manyvoices.stages.mcorec_schema import McorecParams
from manyvoices.stages.references import Name
from manyvoices.training.params import ComputeParams


class Profile(Params):
    profile: Name
    out: Path
    code: Path
    seed: NonNegativeInt
    compute: ComputeParams
    synthesise: dict[Name, DemoParams]
    simulate: dict[Name, ClipRecordingParams]
    leaks: LeakParams
    mcorec: McorecParams

    @model_validator(mode="after")
    def _uses_what_it_generates(self) -> Self:
        """Or a new `out` would build a corpus there while training went on with the old one."""
        track = self.mcorec
        read = [source.path for source in (*track.datasets.values(), *track.crops.values())]
        generated = [self.out / name for name in (*self.synthesise, *self.simulate)]
        generated += [self.out / "mcorec/mouths" / name for name in track.crops]
        for folder in generated:
            if not any(path.is_relative_to(folder) for path in read):
                raise ValueError(f"no dataset's path lies in {folder}; change the paths with `out`")
        return self
