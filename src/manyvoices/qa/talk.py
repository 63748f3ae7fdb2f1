"""What the labels and the sound of a conversation show beyond doubt."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median, quantiles

import numpy as np
import regex

from manyvoices.core.types import Recording, Segment, Span
from manyvoices.qa.sound import STEP_SECONDS, Sound

ALONE_SECONDS, ALONE_SHARE = 0.8, 0.75  # how much of a line must be free of other voices
QUOTE_CHARS = range(12, 121)
PACE_LETTERS = 15  # fewer say little about pace
QUIET_DB = 12  # below the level of speech
EDGE_SECONDS = 0.1  # by which speech may outlast its label
SHORTEST_PAUSE = 0.2

_WORD = regex.compile(r"\w+(?:['\u2019]\w+)*")
_QUOTATION_MARKS = regex.compile(r'["\u201c\u201d\u201e«»「」『』]')


def plain(text: str) -> str:
    """Just the words. In a script without spaces, a word is all that stands between two marks."""
    return " ".join(_WORD.findall(unicodedata.normalize("NFKC", text).lower()))


@dataclass(frozen=True)
class Line:
    """An utterance that is mostly free of other voices."""

    segment: Segment
    alone: Span  # its longest stretch without them
    quote: str | None  # its words, if they are of a length to quote and are said only here


class Script:
    """The labels of a recording."""

    def __init__(self, recording: Recording) -> None:
        self.segments = sorted(recording.transcript or (), key=lambda segment: segment.start)
        texts = [plain(segment.text) for segment in self.segments]
        self.text = "\n".join(texts)
        self.words = Counter(self.text.split())
        starts, ends = (
            np.array([getattr(s, end) for s in self.segments]) for end in ("start", "end")
        )
        self.lines = []
        for segment, text in zip(self.segments, texts, strict=True):
            near = np.flatnonzero((starts < segment.end) & (ends > segment.start))
            others = [self.segments[n] for n in near if self.segments[n] is not segment]
            alone = max(gaps(others, Span(segment.start, segment.end)), key=_length)
            if _length(alone) >= max(ALONE_SECONDS, ALONE_SHARE * (segment.end - segment.start)):
                quote = _QUOTATION_MARKS.sub("", segment.text).strip()
                fits = len(text) in QUOTE_CHARS and self.text.count(text) == 1
                self.lines.append(Line(segment, alone, quote if fits else None))


def gaps(segments: Sequence[Segment], within: Span) -> list[Span]:
    """The stretch before each of the sorted `segments`, and that after all. Some may be empty."""
    found, reached = [], within.start
    for segment in segments:
        found.append(Span(reached, max(reached, segment.start)))
        reached = max(reached, segment.end)
    return [*found, Span(reached, max(reached, within.end))]


@dataclass(frozen=True)
class Heard:
    line: Line
    moment: float  # at which its speaker alone is heard
    level: float  # dB
    pitch: float | None  # semitones
    pace: float | None  # letters a second

    @property
    def speaker(self) -> str:
        return self.line.segment.speaker


class Talk:
    """A script with its sound. Labels miss some speech, so silence is checked by ear."""

    def __init__(self, script: Script, sound: Sound) -> None:
        self.script, self.sound = script, sound
        self.lines = [heard for line in script.lines if (heard := self._heard(line))]
        self.seconds: dict[str, float] = {}
        for segment in script.segments:
            before = self.seconds.get(segment.speaker, 0)
            self.seconds[segment.speaker] = before + segment.end - segment.start
        self.quiet = median([line.level for line in self.lines] or [0]) - QUIET_DB
        lead_in, *between, _ = gaps(script.segments, Span(0, 0))
        self.starts_quietly = self._is_quiet(lead_in)
        self.pauses = [g for g in between if _length(g) >= SHORTEST_PAUSE and self._is_quiet(g)]

    def by_pitch(self, semitones: float) -> dict[str, str]:
        """`higher` and `lower` for two speakers whose voices lie clearly apart; else nothing."""
        pitches = {
            speaker: [line.pitch for line in self.lines if line.speaker == speaker and line.pitch]
            for speaker in self.seconds
        }
        if len(pitches) != 2 or min(map(len, pitches.values())) < 2:
            return {}
        quartiles = {name: quantiles(found, method="inclusive") for name, found in pitches.items()}
        (lower, low), (higher, high) = sorted(quartiles.items(), key=lambda item: item[1][1])
        apart = high[1] - low[1] >= semitones and high[0] > low[2]
        return {higher: "higher", lower: "lower"} if apart else {}

    def _is_quiet(self, gap: Span) -> bool:
        inner = Span(gap.start + EDGE_SECONDS, gap.end - EDGE_SECONDS)
        return self.sound.seconds_above(self.quiet, inner) <= EDGE_SECONDS

    def _heard(self, line: Line) -> Heard | None:
        steps = self.sound.active(line.alone)
        if len(steps) * STEP_SECONDS < ALONE_SECONDS / 2:
            return None
        segment = line.segment
        letters = len(plain(segment.text).replace(" ", ""))
        whole = line.alone.contains(segment) and letters >= PACE_LETTERS
        return Heard(
            line,
            moment=float(steps[len(steps) // 2] + 0.5) * STEP_SECONDS,
            level=self.sound.level(steps),
            pitch=self.sound.pitch(steps),
            pace=letters / (float(steps[-1] - steps[0] + 1) * STEP_SECONDS) if whole else None,
        )


def _length(span: Span) -> float:
    return span.end - span.start
