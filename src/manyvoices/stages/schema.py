"""All parameters together."""

from pathlib import Path
from typing import Self

from pydantic import model_validator

from manyvoices.core.errors import some_of
from manyvoices.corpora.dataset import SourceParams
from manyvoices.quality.leaks import LeakParams
from manyvoices.simulation.demo.params import DemoParams
from manyvoices.simulation.from_clips import ClipRecordingParams
from manyvoices.stages.compare_schema import TRACKS, ComparisonSections
from manyvoices.stages.longform_schema import LongformParams
from manyvoices.stages.mcorec_schema import McorecParams
from manyvoices.stages.mlcslm_schema import MlcslmParams
from manyvoices.stages.qa_schema import QaParams
from manyvoices.stages.references import Name, require_known
from manyvoices.training.params import ComputeParams


class Profile(ComparisonSections):
    profile: Name
    out: Path
    code: Path
    compute: ComputeParams
    synthesise: dict[Name, DemoParams]
    simulate: dict[Name, ClipRecordingParams]
    leaks: LeakParams
    mcorec: McorecParams
    mlcslm: MlcslmParams
    longform: LongformParams
    qa: QaParams

    @property
    def sources(self) -> list[SourceParams]:
        sections = (self.mcorec.crops, self.mcorec.datasets, self.mlcslm.datasets)
        return [source for section in sections for source in section.values()]

    @model_validator(mode="after")
    def _names_what_exists(self) -> Self:
        key = "a key of compute.threads_by_track"
        require_known((key, name, TRACKS) for name in self.compute.threads_by_track)
        for track in (self.longform, self.qa):
            require_known(track.corpus_references(self.mlcslm))
        return self

    @model_validator(mode="after")
    def _compares_what_exists(self) -> Self:
        for name in TRACKS:
            track = getattr(self, name)
            self.require_comparable(name, track.ablations)
            if untrained := [one for one in self.repeated(name) if not track.retrained(one)]:
                raise ValueError(
                    f"repeats.{name}.ablations has {some_of(untrained)}, with no tuned model of "
                    "its own for a seed to change; take it out"
                )
        return self

    @model_validator(mode="after")
    def _uses_what_it_generates(self) -> Self:
        """Or a new `out` would build a corpus there while training went on with the old one."""
        read = [source.path for source in self.sources]
        names = (*self.synthesise, *self.simulate, *self.mlcslm.synthesise)
        generated = [self.out / name for name in names]
        generated += [self.out / "mcorec/mouths" / name for name in self.mcorec.crops]
        for folder in generated:
            if not any(path.is_relative_to(folder) for path in read):
                raise ValueError(f"no dataset's path lies in {folder}; change the paths with `out`")
        return self
