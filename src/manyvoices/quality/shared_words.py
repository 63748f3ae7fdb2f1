"""Long runs of words that a recording has in common with others."""

import re
from collections.abc import Iterator

from manyvoices.core.tokens import UNSPACED, character_tokens
from manyvoices.core.types import Recording

SHINGLE_WORDS = 20  # people do repeat shorter runs of words by chance
CHARACTERS_A_WORD = 3  # roughly, in scripts without spaces
UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")
WORD = re.compile(r"\w+")


class WordIndex:
    """However a text is cut into blocks of half a run, every run holds a whole block. So only
    the runs around a known block are looked up, which are few. Runs are held as 64-bit hashes."""

    def __init__(self) -> None:
        self.runs: dict[int, int] = {}  # the number of the last recording that has it
        self.blocks: set[int] = set()

    def add(self, number: int, recording: Recording) -> None:
        for tokens, length in _speeches(recording):
            for run in _windows(tokens, length):
                if len(set(run)) > SHINGLE_WORDS // 2:  # not laughter or a string of "yeah"
                    self.runs[hash(run)] = number
            self.blocks.update(map(hash, _windows(tokens, length // 2)))

    def shared(self, recording: Recording) -> list[int]:
        """The numbers of the recordings that it has a run of."""
        found: set[int] = set()
        for tokens, length in _speeches(recording) if self.runs else ():
            half = length // 2
            for start in range(0, len(tokens), half):
                if hash(tokens[start : start + half]) in self.blocks:
                    near = _windows(tokens[max(start - half, 0) : start + length], length)
                    found.update(self.runs[run] for run in map(hash, near) if run in self.runs)
        return sorted(found)


def _speeches(recording: Recording) -> Iterator[tuple[tuple[str, ...], int]]:
    """Each speaker's tokens, and how many of them make a run."""
    for speaker in recording.speakers:
        text = " ".join([segment.text for segment in recording.said_by(speaker.name)])
        tokens = WORD.findall(text.lower())
        if unspaced := sum(map(len, UNSPACED_RUN.findall(text))):
            tokens = character_tokens(" ".join(tokens))
        scale = CHARACTERS_A_WORD if 2 * unspaced > len(tokens) else 1
        yield tuple(tokens), SHINGLE_WORDS * scale


def _windows(tokens: tuple[str, ...], length: int) -> Iterator[tuple[str, ...]]:
    return (tokens[start : start + length] for start in range(len(tokens) - length + 1))
