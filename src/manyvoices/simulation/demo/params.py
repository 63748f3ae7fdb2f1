"""The size and make-up of the demo corpus."""

from typing import Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from manyvoices.core.params import Params
from manyvoices.simulation.demo.script import TOPICS
from manyvoices.simulation.recordings import RecordingParams


class DemoParams(Params):
    voice_source: str  # hub id or folder
    voices: dict[str, PositiveFloat] = Field(min_length=1)  # model path: its usual pitch in Hz
    topics: int = Field(ge=1, le=len(TOPICS))
    takes: PositiveInt  # how often, at least, each voice says each word for training
    train_speakers: PositiveInt
    unseen_speakers: NonNegativeInt  # heard only in dev and eval
    clips: PositiveInt
    recordings: RecordingParams

    @model_validator(mode="after")
    def _can_be_cast(self) -> Self:
        if not set(self.recordings.counts) <= {"train", "dev", "eval"}:
            raise ValueError("recordings.counts takes the splits train, dev and eval")
        for sizes in self.recordings.groups:
            if len(sizes) > self.topics or sum(sizes) > self.train_speakers:
                raise ValueError(f"conversations of {sizes} need more topics or train_speakers")
        return self
