"""The frozen values that pass between layers. Times are seconds on the recording's clock."""

from dataclasses import dataclass

from manyvoices.core.clock import frames_until


@dataclass(frozen=True, slots=True)
class Span:
    start: float
    end: float

    def contains(self, other: "Span | Segment") -> bool:
        return self.start <= other.start and other.end <= self.end


@dataclass(frozen=True, slots=True)
class Segment:
    """What one speaker said in one stretch of time: a word, a cue or a turn."""

    speaker: str
    start: float
    end: float
    text: str


Transcript = tuple[Segment, ...]


@dataclass(frozen=True, slots=True)
class AudioPiece:
    """A media file whose sound starts at `start` on the recording's clock."""

    path: str
    start: float = 0.0


@dataclass(frozen=True, slots=True)
class Track:
    """A video of one mouth, covering the recording's frames `first` up to but excluding `stop`."""

    path: str
    first: int
    stop: int
    activity_path: str | None = None  # active-speaker scores by frame


@dataclass(frozen=True, slots=True)
class Speaker:
    name: str
    scored: Span
    tracks: tuple[Track, ...] = ()
    conversation: int | None = None


@dataclass(frozen=True, slots=True)
class Recording:
    """Anything with a timeline, from a one-sentence clip to a meeting."""

    id: str
    duration: float
    audio: tuple[AudioPiece, ...]
    speakers: tuple[Speaker, ...]
    transcript: Transcript | None = None  # None when unlabelled, empty when nobody speaks
    words: Transcript = ()  # word times, where the corpus has them
    language: str | None = None  # an ISO 639 code, where the id does not name a variety

    @property
    def frames(self) -> int:
        return frames_until(self.duration)

    @property
    def video_paths(self) -> list[str]:
        return [track.path for track in self.tracks]

    @property
    def tracks(self) -> list[Track]:
        return [track for speaker in self.speakers for track in speaker.tracks]

    def said_by(self, speaker: str) -> Transcript:
        return said_by(self.transcript or (), speaker)


@dataclass(frozen=True, slots=True)
class Hypothesis:
    """A system's answer for one recording. Every speaker has a conversation, even a silent one."""

    transcript: Transcript
    conversations: dict[str, int]


def said_by(transcript: Transcript, speaker: str) -> Transcript:
    return tuple(segment for segment in transcript if segment.speaker == speaker)
