"""The longform track's parameters, with the names by which they refer to each other checked."""

from collections.abc import Iterator
from typing import Literal, Self

from pydantic import Field, field_validator, model_validator

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.params import Params
from manyvoices.longform.decode_params import DecodeParams
from manyvoices.longform.model_params import BackboneParams, ModelParams
from manyvoices.scoring.normalisers import load_normaliser
from manyvoices.stages.longform_params import AblationParams, DecodingParams
from manyvoices.stages.mlcslm_schema import MlcslmParams
from manyvoices.stages.references import Name, Reference, require_known
from manyvoices.training.params import LoraParams, OptimiserParams, ScheduleParams

Metric = Literal["tcpmer", "pooled", "der", "tcpmer_der_paired", "recognition", "attribution"]


class LongformParams(Params):
    backbones: dict[Name, BackboneParams]
    models: dict[Name, ModelParams]
    lora: LoraParams
    schedules: dict[Name, ScheduleParams]
    optimiser: OptimiserParams
    report_on: Name
    decode: DecodeParams
    decodings: dict[Name, DecodingParams]
    normaliser: str
    ablations: dict[Name, AblationParams]
    rank_by: list[Metric] = Field(max_length=1)  # empty: nothing is recorded or registered

    def corpus_references(self, corpus: MlcslmParams) -> Iterator[Reference]:
        for name, model in self.models.items():
            yield f"longform.models.{name}.set", model.set, corpus.sets
        if self.decodings:
            yield "longform.report_on", self.report_on, corpus.named("dev")

    def retrained(self, ablation: str) -> list[str]:
        """The model that a repeat trains, unless the ablation's is untuned."""
        model = self.decodings[self.ablations[ablation].decoding].model
        return [model] if model in self.models else []

    @field_validator("normaliser")
    @classmethod
    def _loads(cls, setting: str) -> str:
        try:
            load_normaliser(setting)
        except InputError as error:
            raise ValueError(str(error).rstrip(".")) from None
        return setting

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if twice := sorted(self.backbones.keys() & self.models.keys()):
            raise ValueError(f"a backbone and a model are both named {some_of(twice)}")
        require_known(self._references())
        for name, decoding in self.decodings.items():
            model = self.models.get(decoding.model)
            if decoding.ema and not (model and self.schedules[model.schedule].ema_decay):
                raise ValueError(f"decodings.{name}.ema takes a model whose schedule has ema_decay")
        for name, ablation in self.ablations.items():
            if ablation.alternate and not ablation.control:
                raise ValueError(f"ablations.{name} alternates speakers, so it must be a control")
        if self.rank_by and not self.ablations:
            raise ValueError("rank_by must be empty when there are no ablations")
        return self

    def _references(self) -> Iterator[Reference]:
        for name, model in self.models.items():
            yield f"models.{name}.backbone", model.backbone, self.backbones
            yield f"models.{name}.schedule", model.schedule, self.schedules
        for name, schedule in self.schedules.items():
            yield from ((f"a key of schedules.{name}.rates", p, ["lora"]) for p in schedule.rates)
        for name, decoding in self.decodings.items():
            yield f"decodings.{name}.model", decoding.model, [*self.backbones, *self.models]
        for name, ablation in self.ablations.items():
            yield f"ablations.{name}.decoding", ablation.decoding, self.decodings
