"""Parameters of the transcriber."""

from typing import Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from manyvoices.core.limits import MAX_SPEAKERS
from manyvoices.core.params import Params

SHORTEST_WINDOW_SECONDS = 5


class SpeakerParams(Params):
    min: int = Field(1, ge=1, le=MAX_SPEAKERS)
    max: int = Field(MAX_SPEAKERS, ge=1, le=MAX_SPEAKERS)
    same_voice: float = Field(0.7, gt=0, lt=1)  # groups whose mean cosine is lower stay apart

    @model_validator(mode="after")
    def _is_a_range(self) -> Self:
        if self.min > self.max:
            raise ValueError(f"at least {self.min} speakers cannot be at most {self.max}")
        return self


class DecodeParams(Params):
    # auto: bfloat16 on a GPU that has it, and otherwise float32.
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    window_seconds: float | None = Field(None, ge=SHORTEST_WINDOW_SECONDS)  # None: the backbone's
    batch_size: PositiveInt = 8  # windows
    temperatures: tuple[PositiveFloat, ...] = (0.2, 0.3, 0.4)  # one for each retry
    seed: NonNegativeInt = 0
    gap_seconds: PositiveFloat = 1.5  # this much speech without words is decoded again
    speakers: SpeakerParams = SpeakerParams()
