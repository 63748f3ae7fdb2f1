"""The qa track's parameters, with the names by which they refer to each other checked."""

from collections.abc import Iterator
from typing import Literal, Self

from pydantic import Field, model_validator

from manyvoices.core.errors import some_of
from manyvoices.qa.model_params import AnswerParams, ChatParams
from manyvoices.stages import qa_params as qa
from manyvoices.stages.mlcslm_schema import MlcslmParams
from manyvoices.stages.qa_pool_schema import PoolSections
from manyvoices.stages.references import Name, Reference, ancestry, require_known
from manyvoices.training.params import LoraParams, OptimiserParams, ScheduleParams


class QaParams(PoolSections):
    report_on: Name
    rank_by: list[Literal["accuracy", "macro_accuracy"]] = Field(max_length=1)
    keep_encodings: bool
    chats: dict[Name, ChatParams]
    bases: dict[Name, qa.BaseParams]
    lora: LoraParams
    schedules: dict[Name, ScheduleParams]
    optimiser: OptimiserParams
    models: dict[Name, qa.ModelParams]
    answering: dict[Name, AnswerParams]
    answers: dict[Name, qa.AnswersParams]
    silences: dict[Name, qa.SilenceParams]
    ablations: dict[Name, qa.AblationParams]

    def corpus_references(self, corpus: MlcslmParams) -> Iterator[Reference]:
        """For the profile to check, since it has both sections."""
        if self.answers:
            yield "qa.report_on", self.report_on, corpus.named("dev")
        for name, written in self.written.items():
            held_out = corpus.named("dev") + corpus.named("eval")
            yield f"qa.written.{name}.dataset", written.dataset, held_out
        for name, generated in self.generated.items():
            yield f"qa.generated.{name}.set", generated.set, corpus.sets

    def retrained(self, ablation: str) -> list[str]:
        """The models that a repeat trains, in order. A control has none of its own."""
        section, _, answers = self.ablations[ablation].answers.partition("/")
        if section == qa.SILENCES:
            return []
        inits = {name: model.init for name, model in self.models.items()}
        return [name for name in ancestry(self.answers[answers].model, inits) if name in inits]

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        if twice := sorted(self.bases.keys() & self.models.keys()):
            raise ValueError(f"two models are named {some_of(twice)}")
        require_known(self._references())
        ranked = any(not ablation.control for ablation in self.ablations.values())
        if bool(self.rank_by) != ranked or (self.silences and not ranked):
            raise ValueError(
                "rank_by and silences need an ablation that is no control, and ablations need "
                "rank_by; to leave the track out, empty all three"
            )
        for name, model in self.models.items():
            self._require_trainable(f"models.{name}", model)
        return self

    def _require_trainable(self, key: str, model: qa.ModelParams) -> None:
        schedule, named = self.schedules[model.schedule], f"schedules.{model.schedule}"
        if schedule.batch_size is None or schedule.select_every:
            raise ValueError(f"{named} needs a batch_size, in questions, and takes no select_every")
        if model.pack > schedule.batch_size:
            raise ValueError(f"{key}.pack must not exceed {named}.batch_size")
        parent = self.models.get(model.init)
        if parent and (
            lost := self.schedules[parent.schedule].rates.keys() - schedule.rates.keys()
        ):
            raise ValueError(f"{named}.rates needs {some_of(sorted(lost))}, as {model.init} has")

    def _references(self) -> Iterator[Reference]:
        models = [*self.bases, *self.models]
        for name, base in self.bases.items():
            yield f"bases.{name}.chat", base.chat, self.chats
        for name, filtered in self.filtered.items():
            yield f"filtered.{name}.model", filtered.model, models
        for name, model in self.models.items():
            yield f"models.{name}.init", model.init, [other for other in models if other != name]
            yield f"models.{name}.pool", model.pool, self.pools
            yield f"models.{name}.chat", model.chat, self.chats
            yield f"models.{name}.schedule", model.schedule, self.schedules
        for name, answers in self.answers.items():
            yield f"answers.{name}.model", answers.model, models
            yield f"answers.{name}.answering", answers.answering, self.answering
        sheets = [f"{qa.ANSWERS}/{name}" for name in self.answers]
        sheets += [f"{qa.SILENCES}/{name}" for name in self.silences]
        for name, ablation in self.ablations.items():
            yield f"ablations.{name}.answers", ablation.answers, sheets
