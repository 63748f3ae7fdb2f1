"""How the qa track's backbones, pools and ways of answering are combined into ablations."""

from dataclasses import dataclass
from pathlib import Path

from pydantic import Field, PositiveFloat, PositiveInt

from manyvoices.core.params import Params
from manyvoices.qa.model_params import BackboneParams
from manyvoices.stages.layout import Layout

TRACK, CORPUS = "qa", "mlcslm"
ANSWERS, SILENCES = "answers", "silences"  # sections of the parameters, and folders of outputs
ENCODINGS = "encodings"  # no stage's output, so that all stages can share it
TAUGHT = "pool.json"  # in a tuned model's folder


@dataclass(frozen=True)
class Taught:
    funnel: dict[str, float]
    cut: list[str]  # the recordings that the model heard only the start of


class BaseParams(Params):
    backbone: BackboneParams
    chat: str


class ModelParams(Params):
    init: str
    pool: str
    chat: str
    schedule: str
    pack: PositiveInt = 1  # the most questions that share one hearing; 1 is no packing
    gradient_checkpointing: bool = False


class AnswersParams(Params):
    model: str
    answering: str


class SilenceParams(Params):
    seconds: PositiveFloat | None = None  # None: as long as each recording


class AblationParams(Params):
    answers: str = Field(pattern=rf"^({ANSWERS}|{SILENCES})/[\w-]+$")

    @property
    def control(self) -> bool:
        return self.answers.startswith(SILENCES)

    def file(self, layout: Layout) -> Path:
        return layout.root / f"{self.answers}.json"
