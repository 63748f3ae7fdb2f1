"""Parameters of the audit and of cleaning. Evidence is a natural logarithm of odds."""

from typing import Literal

from pydantic import Field, PositiveFloat

from manyvoices.core.params import Params

Sense = Literal["scores", "lips"]


class AuditParams(Params):
    senses: tuple[Sense, ...] = Field(("scores", "lips"), min_length=1)
    mismatch_evidence: PositiveFloat = 2.0  # against a transcript, to call it someone else's
    repair_evidence: PositiveFloat = 5.0  # for another transcript, beyond every alternative
    min_speech_seconds: PositiveFloat = 2.0  # with the face in view; less proves nothing
    max_uncued_share: float = Field(0.15, gt=0, le=1)  # of a wordless face's time, spent talking


class CleanParams(AuditParams):
    dataset: str  # the prepared dataset to start from
    known_bad: tuple[tuple[str, str], ...] = ()  # recording, speaker
