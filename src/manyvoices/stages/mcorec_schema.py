"""The mcorec track's parameters, with the names by which they refer to each other checked."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import chain
from pathlib import Path
from typing import Literal, Self

from pydantic import Field, PositiveInt, model_validator

from manyvoices.avasr import params as avasr
from manyvoices.avasr.config import FusionConfig
from manyvoices.avasr.cues import CueParams
from manyvoices.core.errors import some_of
from manyvoices.corpora.dataset import DatasetParams, SourceParams
from manyvoices.quality.audit.params import CleanParams
from manyvoices.simulation.sets import SetParams
from manyvoices.stages.mcorec_grouping_schema import GroupingSections
from manyvoices.stages.mcorec_params import DecodingParams
from manyvoices.stages.references import Name, Reference, ancestry, require_known
from manyvoices.training.params import OptimiserParams, ScheduleParams

AV_HUBERT_FRAME_SIZE = 96
RECOGNISER_PARTS = ("fusion", "encoder", "decoder", "visual")
LIP_READER_PARTS = ("resnet", "transformer", "head")


class McorecParams(GroupingSections):
    frame_size: PositiveInt
    crops: dict[Name, SourceParams]
    datasets: dict[Name, DatasetParams]
    cleaned: dict[Name, CleanParams]
    report_on: Name
    select_on: Name
    sets: dict[Name, SetParams]
    imports: dict[Name, avasr.ImportParams]
    local_imports: dict[Name, avasr.ImportParams]
    backbones: dict[Name, avasr.BackboneParams]
    audio_backbone: Name
    lips: dict[Name, avasr.LipsParams]
    tuned_lips: dict[Name, avasr.TunedParams]
    fusion: FusionConfig
    fused: dict[Name, avasr.FusedParams]
    tuned: dict[Name, avasr.TunedParams]
    schedules: dict[Name, ScheduleParams]
    optimiser: OptimiserParams
    loss: avasr.LossParams
    augment: dict[Name, avasr.AugmentParams]
    decode: dict[Name, avasr.DecodeParams]
    decodings: dict[Name, DecodingParams]
    cues: CueParams
    rank_by: list[Literal["joint_error_cleaned"]] = Field(max_length=1)  # empty: no such track

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if not self.rank_by and not self.ablations and not self.datasets:
            return self
        if not self.rank_by or not self.ablations:
            raise ValueError(
                "rank_by and ablations need each other; to leave the track out, empty every "
                "section, as pipelines/own.yaml does"
            )
        names = Counter(
            [
                *self.imports,
                *self.local_imports,
                *(n for group in self._trained().values() for n in group),
            ]
        )
        if twice := [name for name, count in names.items() if count > 1]:
            raise ValueError(f"two models are named {some_of(twice)}")
        if twice := sorted(self.datasets.keys() & self.cleaned.keys()):
            raise ValueError(f"two datasets are named {some_of(twice)}")
        # Lazily, since later references are looked up through earlier ones.
        require_known(chain(self._data_references(), self._model_references()))
        self._require_groupings_to_run(self.decodings)
        self._require_settings_to_act()
        for name, hub in self.imports.items():
            if Path(hub.source).exists():
                raise ValueError(f"imports.{name} names a path; move it to local_imports")
        kinds = {source.kind for source in (self.imports | self.local_imports).values()}
        if kinds - {"parakeet"} and self.frame_size != AV_HUBERT_FRAME_SIZE:
            raise ValueError(f"frame_size must be {AV_HUBERT_FRAME_SIZE} for an imported AV-HuBERT")
        for name, lips in self.lips.items():
            if lips.shape.frame_size != self.frame_size:
                raise ValueError(f"lips.{name}.shape.frame_size must equal frame_size")
        return self

    def retrained(self, ablation: str) -> list[str]:
        """The models that a repeat trains: from the fusion on, in order."""
        inits = {name: model.init for name, model in self.tuned.items()}
        line = ancestry(self.decodings[self.ablations[ablation].decoding].model, inits)
        return [name for name in line if name in self.tuned or name in self.fused]

    def _require_settings_to_act(self) -> None:
        if self.loss.ctc_weight and self.audio_backbone not in self.backbones:
            raise ValueError("loss.ctc_weight must be 0, since an imported model has no CTC head")
        for kind, models in self._trained().items():
            for name, model in models.items():
                selects = self.schedules[model.schedule].select_every and "lips" not in kind
                if self.sets[model.set].select_on and not selects:
                    raise ValueError(
                        f"sets.{model.set}.select_on cannot act on {kind}.{name}: it takes a "
                        "recogniser whose schedule has select_every"
                    )

    def _trained(self) -> dict[str, Mapping[str, avasr.TrainedParams]]:
        kinds = ("backbones", "lips", "tuned_lips", "fused", "tuned")
        return {kind: getattr(self, kind) for kind in kinds}

    def _data_references(self) -> Iterator[Reference]:
        roles = {name: dataset.role for name, dataset in self.datasets.items()}
        labelled = [name for name, role in roles.items() if role != "eval"]
        for name, cleaned in self.cleaned.items():
            yield f"cleaned.{name}.dataset", cleaned.dataset, labelled
            roles[name] = roles[cleaned.dataset]
        train, dev = ([name for name in roles if roles[name] == role] for role in ("train", "dev"))
        yield "report_on", self.report_on, [name for name in dev if name in self.datasets]
        cleanings = [name for name, one in self.cleaned.items() if one.dataset == self.report_on]
        yield "select_on", self.select_on, cleanings
        if self.fit_on:
            yield "fit_on", self.fit_on, train
        for name, training_set in self.sets.items():
            if training_set.select_on:
                yield f"sets.{name}.select_on", training_set.select_on, dev
            for part_name, part in training_set.parts.items():
                yield from (
                    (f"sets.{name}.parts.{part_name}.datasets", d, train) for d in part.datasets
                )

    def _model_references(self) -> Iterator[Reference]:
        def imported(kind: str) -> list[str]:
            return [
                name
                for name, source in (self.imports | self.local_imports).items()
                if source.kind == kind
            ]

        visual = [*self.lips, *self.tuned_lips, *imported("av-hubert")]
        recognisers = [*self.fused, *self.tuned, *imported("av-parakeet")]
        backbones = [*self.backbones, *imported("parakeet")]
        yield "audio_backbone", self.audio_backbone, backbones
        for kind, models in self._trained().items():
            sees_only = kind in ("lips", "tuned_lips")
            for name, model in models.items():
                key = f"{kind}.{name}"
                yield f"{key}.set", model.set, self.sets
                yield f"{key}.augment", model.augment, self.augment
                yield f"{key}.schedule", model.schedule, self.schedules
                if isinstance(model, avasr.TunedParams):
                    yield (
                        f"{key}.init",
                        model.init,
                        visual if sees_only else recognisers + backbones,
                    )
                if isinstance(model, avasr.FusedParams):
                    yield f"{key}.lips", model.lips, visual
                parts = LIP_READER_PARTS if sees_only else RECOGNISER_PARTS
                for part in (
                    self.schedules[model.schedule].rates if model.schedule in self.schedules else ()
                ):
                    yield f"a key of schedules.{model.schedule}.rates", part, parts
        for name, decoding in self.decodings.items():
            yield f"decodings.{name}.model", decoding.model, recognisers + backbones
            yield f"decodings.{name}.decode", decoding.decode, self.decode
        for name, ablation in self.ablations.items():
            yield f"ablations.{name}.decoding", ablation.decoding, self.decodings
            yield f"ablations.{name}.grouping", ablation.grouping, self.groupings
