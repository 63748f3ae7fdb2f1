"""The parameters of writing and rewording questions with a language model."""

from typing import Literal

from pydantic import Field

from manyvoices.core.params import Params
from manyvoices.llm.params import CostParams, LlmParams


class QuestionType(Params):
    category: Literal["Acoustic", "Semantic", "Acoustic-Semantic"]
    weight: float = Field(gt=0, description="How often it is asked for, relative to the others.")
    description: str


def _type(category: str, weight: float, description: str) -> dict[str, object]:
    return {"category": category, "weight": weight, "description": description}


# The names and counts are those of MLC-SLM's 300 baseline dev questions. The descriptions and the
# category of each type are our reading of the names.
DEV_TYPES = {
    "dialogue information extraction": _type("Semantic", 56, "a fact that a speaker states"),
    "hesitation/pause": _type("Acoustic", 50, "where and how someone pauses, stalls or restarts"),
    "tone/emotion distinction": _type("Acoustic-Semantic", 40, "the feeling that a voice carries"),
    "mismatch literal vs true attitude": _type(
        "Acoustic-Semantic", 34, "whether the delivery bears out the words, as irony does not"
    ),
    "speaker distinction": _type("Acoustic", 31, "which voice speaks, or if two are the same"),
    "cause/motivation understanding": _type("Semantic", 20, "why something happened or was done"),
    "non-speech vocal sound": _type("Acoustic", 16, "a laugh, cough, sigh or the like"),
    "speaker intention judgment": _type("Semantic", 15, "what someone aims at with a remark"),
    "speaking rate change": _type("Acoustic", 14, "where someone speeds up or slows down"),
}
DEV_TIME_STYLES = ("[12.30, 15.80]", "[12.300-15.800]", "(12.30-15.80)", "12.3-15.8s")


class LlmGeneratorParams(Params):
    kind: Literal["llm"] = "llm"
    llm: LlmParams
    cost: CostParams
    samples: int = Field(2, ge=1, description="Calls for each recording.")
    questions_per_sample: int = Field(18, ge=1, le=100)
    types: dict[str, QuestionType] = Field(DEV_TYPES, min_length=1, validate_default=True)
    time_share: float = Field(0.5, ge=0, le=1, description="Of questions that cite a time.")
    time_styles: tuple[str, ...] = Field(DEV_TIME_STYLES, min_length=1)
    option_chars: int = Field(38, gt=0, description="The mean length to ask for.")
    audio_kbps: Literal[16, 24, 32, 48, 64] = 32
    max_request_mb: float = Field(20.0, gt=0, description="The most that the endpoint accepts.")
    max_failed_share: float = Field(0.0, ge=0, lt=1, description="Of calls, before the run fails.")
    seed: int = 0


class LlmRewriterParams(Params):
    kind: Literal["llm"] = "llm"
    llm: LlmParams
    cost: CostParams
    length_tolerance: float = Field(
        0.3, gt=0, description="The share by which options' mean length may miss what was asked."
    )
