"""What makes questions, and what words them anew."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from manyvoices.core.questions import Question
from manyvoices.core.types import Recording
from manyvoices.media.decode import Samples
from manyvoices.media.timeline import Media

CATEGORIES = ACOUSTIC, SEMANTIC, JOINT = ("Acoustic", "Semantic", "Acoustic-Semantic")


@dataclass(frozen=True)
class Subject:
    """A recording to ask about."""

    recording: Recording
    media: Media
    language: str  # of its speech, as an ISO 639-1 code

    def samples(self) -> Samples:
        return self.media.audio(self.recording, 0, self.recording.frames)


@dataclass(frozen=True)
class Generated:
    questions: list[Question]  # each with its answer, language, category and origin
    dropped: Mapping[str, int] = field(default_factory=dict)  # how many were lost, by cause


class Generator(Protocol):
    def generate(self, subjects: Sequence[Subject]) -> Generated:
        """Questions on all of `subjects`, with ids that are unique within each recording."""


@dataclass(frozen=True)
class Rewrite:
    """A request for `question` in other words."""

    question: Question
    language: str  # to write in; it may be the question's own
    option_chars: int | None  # the mean length to give the options; None leaves it as it falls
    sample: int = 0  # tells repeated requests for one question and language apart


class Rewriter(Protocol):
    name: str  # stands in the origin of what it writes

    def rewrite(self, requests: Sequence[Rewrite]) -> list[Question | None]:
        """For each request, its question with a new stem and options, or None on failure.

        Options keep their order and meaning, and times and quoted speech their spelling. The caller
        checks the result, and sets its id, language and origin.
        """
