"""The size and make-up of the demo corpus."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from manyvoices.core.limits import MAX_SECONDS
from manyvoices.core.params import Params
from manyvoices.simulation.demo.script import TOPICS
from manyvoices.simulation.faults import FaultParams
from manyvoices.simulation.mixtures import Range
from manyvoices.simulation.recordings import RecordingParams


class MeetingParams(Params):
    count: PositiveInt
    seconds: float = Field(ge=10)
    teams: int = Field(ge=2)  # so many meetings have no person in common
    people: int = Field(ge=1, le=4)  # in a team; AMI has four close-up cameras
    level_spread_db: float = Field(ge=0)
    noise_db: Range

    @model_validator(mode="after")
    def _every_team_meets(self) -> Self:
        if self.count < self.teams:
            raise ValueError("count must be at least teams")
        return self


class DemoParams(Params):
    voice_source: str  # hub id or folder
    voices: dict[str, PositiveFloat] = Field(min_length=1)  # model path: its usual pitch in Hz
    topics: int = Field(ge=1, le=len(TOPICS))
    takes: PositiveInt  # how often, at least, each voice says each word for training
    train_speakers: PositiveInt
    unseen_speakers: NonNegativeInt  # heard only in dev and eval
    clips: PositiveInt
    recordings: RecordingParams
    faults: dict[str, FaultParams] = Field(default_factory=dict)  # wrong labels, by split
    meetings: MeetingParams | None = None

    @model_validator(mode="after")
    def _can_be_cast(self) -> Self:
        if not set(self.recordings.counts) <= {"train", "dev", "eval"}:
            raise ValueError("recordings.counts takes the splits train, dev and eval")
        if not set(self.faults) <= set(self.recordings.counts) - {"eval"}:
            raise ValueError("faults takes the labelled splits of recordings.counts")
        for sizes in self.recordings.groups:
            if len(sizes) > self.topics or sum(sizes) > self.train_speakers:
                raise ValueError(f"conversations of {sizes} need more topics or train_speakers")
        if self.meetings and self.meetings.teams * self.meetings.people > self.train_speakers:
            raise ValueError("meetings.teams times meetings.people needs more train_speakers")
        return self


class LengthParams(Params):
    count: NonNegativeInt
    seconds: Range

    @model_validator(mode="after")
    def _has_room_for_two(self) -> Self:
        if not 8 <= self.seconds[0] <= self.seconds[1] <= MAX_SECONDS:
            raise ValueError(f"seconds must lie between 8 and {MAX_SECONDS}")
        return self


class ConversationParams(Params):
    voice_source: str  # hub id or folder
    # A variety's folder, then its voices as in DemoParams.
    varieties: dict[str, Annotated[dict[str, PositiveFloat], Field(min_length=1)]] = Field(
        min_length=1
    )
    topics: int = Field(ge=1, le=len(TOPICS))
    takes: PositiveInt  # how often each voice says each word for training
    splits: dict[Literal["train", "dev", "eval"], list[LengthParams]]
    level_spread_db: float = Field(ge=0)
    noise_db: Range
    unlabelled_share: float = Field(ge=0, le=1)  # of train, with a remark that has no label
