"""A transcript in Whisper's tokens, `<|1.50|> Good morning.<|3.24|>` for each segment, and back."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from tokenizers import Tokenizer
from transformers import GenerationConfig

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.types import Segment, Transcript
from manyvoices.longform.backbone import Reply
from manyvoices.longform.loops import loop_at_end, segment_loop_at_end

TICKS_A_SECOND = 50
WINDOW_SECONDS = 30
LAST_TICK = WINDOW_SECONDS * TICKS_A_SECOND


@dataclass(frozen=True)
class Vocabulary:
    """Text comes first, then `end`, the other special tokens, and the times from `zero`."""

    text: Tokenizer  # knows no special token, so a transcript that spells one stays text
    end: int
    start: int
    zero: int
    transcribe: int | None  # None for an English-only model, whose prompt is `start` alone
    languages: Mapping[str, int]
    marks: Sequence[int]  # brackets, notes and the like, with which it describes other sounds

    @classmethod
    def read(cls, folder: Path) -> Self:
        for name in ("tokenizer.json", "generation_config.json"):
            if not (folder / name).is_file():
                raise InputError(f"{folder} has no {name}. Copy it from the original Whisper.")
        full = Tokenizer.from_file(str(folder / "tokenizer.json"))
        text = Tokenizer(full.model)
        text.pre_tokenizer, text.decoder = full.pre_tokenizer, full.decoder
        config = GenerationConfig.from_pretrained(folder).to_dict()
        return cls(
            text,
            config["eos_token_id"],
            config["decoder_start_token_id"],
            config["no_timestamps_token_id"] + 1,
            config.get("task_to_id", {}).get("transcribe"),
            {name.strip("<|>"): token for name, token in config.get("lang_to_id", {}).items()},
            [token for token in config["suppress_tokens"] or () if token < config["eos_token_id"]],
        )

    @property
    def no_speech(self) -> int:
        return self.zero - 2

    def prompt(self, language: str) -> list[int]:
        if language not in (known := sorted(self.languages or ["en"])):
            raise InputError(
                f"This Whisper has no language {language!r}. Give one of {some_of(known, 200)}."
            )
        if self.transcribe is None:
            return [self.start]
        return [self.start, self.languages[language], self.transcribe]

    def reply(self, transcript: Transcript, seconds: float) -> list[int]:
        """Segments go in order of start, and may overlap."""
        tokens, last = [], last_tick(seconds)
        for segment in sorted(transcript, key=lambda segment: (segment.start, segment.end)):
            if words := segment.text.split():
                start = min(round(segment.start * TICKS_A_SECOND), last - 1)
                end = min(max(round(segment.end * TICKS_A_SECOND), start + 1), last)
                said = self.text.encode(" " + " ".join(words)).ids
                tokens += [self.zero + start, *said, self.zero + end]
        return [*tokens, self.end]


def last_tick(seconds: float) -> int:
    return min(max(math.ceil(seconds * TICKS_A_SECOND), 1), LAST_TICK)


@dataclass
class Draft:
    """A reply as it is written. It says which tokens may come next, and stops at a loop."""

    vocabulary: Vocabulary
    seconds: float
    segments: list[Segment] = field(default_factory=list)
    start: int = 0  # the latest segment's tick
    said: list[int] | None = None  # the open segment's text; None between segments
    ended: bool = False
    looped: bool = False

    @property
    def takes_text(self) -> bool:
        return self.said is not None

    @property
    def ticks(self) -> range:
        if self.said is None:
            return range(self.start, last_tick(self.seconds))
        return range(self.start + 1, last_tick(self.seconds) + 1) if self.said else range(0)

    def add(self, token: int) -> None:
        tick = token - self.vocabulary.zero
        if token == self.vocabulary.end:
            if self.said:
                self._close(self.seconds)
            self.ended = True
        elif self.said is None:
            self.start, self.said = tick, []
        elif tick >= 0:
            self._close(tick / TICKS_A_SECOND)
        else:
            self.said.append(token)
            if (keep := loop_at_end(self.said)) is not None:
                self.said, self.looped = self.said[:keep], True

    def reply(self, language: str) -> Reply:
        # A start with no words after it is how Whisper says that it left the rest for later.
        finished = self.ended and not self.looped and not (self.takes_text and self.segments)
        remnant = self._open_segment(self.seconds)
        return Reply(tuple(self.segments), finished, self.looped, remnant, language)

    def _close(self, end: float) -> None:
        if segment := self._open_segment(end):
            self.segments.append(segment)
        self.said = None
        if (keep := segment_loop_at_end(self.segments)) is not None:
            self.segments, self.looped = self.segments[:keep], True

    def _open_segment(self, end: float) -> Segment | None:
        # A cut can fall inside a character's bytes.
        text = " ".join(self.vocabulary.text.decode(self.said or []).replace("\ufffd", "").split())
        if not any(character.isalnum() for character in text):
            return None
        return Segment("", self.start / TICKS_A_SECOND, min(end, self.seconds), text)
