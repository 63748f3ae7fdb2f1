"""The parameters of making, filtering and matching pools of questions."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt

from manyvoices.core.params import Params

Category = Literal["Acoustic", "Semantic", "Acoustic-Semantic"]
Language = Annotated[str, Field(pattern=r"^[a-z]{2}$")]  # ISO 639-1


class HeldOutParams(Params):
    """The question files that nothing is trained on."""

    dev: Path
    eval: Path
    language: Language = Field("en", description="Of recordings whose id names no variety.")
    max_matches: float = Field(0.1, ge=0, lt=1, description="The share that chance may explain.")


class MarginParams(Params):
    """By how much the right option must lead the next."""

    semitones: PositiveFloat = 3
    decibels: PositiveFloat = 4
    ratio: float = Field(1.25, gt=1, description="Of pace, and of speaking time.")
    seconds: PositiveFloat = Field(0.4, description="Of pauses, and of who starts.")


class MeasuredParams(Params):
    kind: Literal["measured"]
    per_recording: PositiveInt = 30
    mix: dict[Category, PositiveFloat] = Field(
        {"Acoustic": 1, "Semantic": 1, "Acoustic-Semantic": 1}, min_length=1
    )
    margins: MarginParams = MarginParams()

    @property
    def quotas(self) -> dict[str, int]:
        """How many questions of each category a recording should give."""
        unit = self.per_recording / sum(self.mix.values())
        return {category: max(round(unit * weight), 1) for category, weight in self.mix.items()}


class WordingParams(Params):
    kind: Literal["wordings"]


class WrittenParams(Params):
    """A question file in the challenge's format, for a corpus that comes with none."""

    dataset: str
    labels: Path = Field(description="A folder of label files, since evaluation audio has none.")
    generator: str
    languages: dict[Language, PositiveInt] = Field({}, description="A ratio. Empty: the audio's.")
    option_chars: PositiveInt | None = None


class GeneratedParams(Params):
    set: str
    generator: str
    planted: NonNegativeInt = Field(0, description="Questions that give their answer away.")


class FilteredParams(Params):
    pool: str
    model: str
    silence_seconds: float = Field(gt=0, le=3600)
    across_orders: bool = Field(False, description="Drop only what is right in every rotation.")


class MatchedParams(Params):
    pool: str
    rewriter: str
    tolerance: float = Field(0.1, gt=0, lt=1, description="As a share of each target.")
    least_share: float = Field(0.02, gt=0, le=0.2, description="Rarer languages count as noise.")
    stretch: float = Field(1.5, gt=1, description="New options' greatest length, over the target.")
    max_growth: float = Field(5, gt=1, description="The pool's greatest size, over its first.")
    rounds: PositiveInt = 4
