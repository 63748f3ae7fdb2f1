"""Puts the meaning of a measured question into words, from wordings.yaml."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from statistics import fmean

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.params import checked, read_yaml
from manyvoices.core.questions import Meaning, Question, Term
from manyvoices.qa.generator import Rewrite

FILE = Path(__file__).with_suffix(".yaml")
FAMILIES = dict.fromkeys(("higher", "lower", "voice_at"), "voice")
FAMILIES |= dict.fromkeys(("same", "different"), "verdict")


@dataclass(frozen=True)
class Wordings:
    terms: dict[str, str]
    frames: dict[str, list[str]]
    stems: dict[str, list[str]]

    def stem(self, meaning: Meaning, variant: int) -> str:
        stems = self.stems[meaning.kind]
        return stems[variant % len(stems)].format(*map(self._phrase, meaning.slots))

    def options(self, meaning: Meaning) -> list[tuple[str, ...]]:
        """The options in each frame, from short to long."""
        return list(zip(*map(self._framed, meaning.options), strict=True))

    def stock(self) -> Iterator[str]:
        """The stems and options that cite no time and no speech, and so fit any recording."""
        fixed = {name: phrase for name, phrase in self.terms.items() if "{" not in phrase}
        for name in fixed:
            yield from self._framed((name,))
        for stem in (stem for stems in self.stems.values() for stem in stems):
            yield from (stem.format(phrase, phrase) for phrase in fixed.values())

    def _phrase(self, term: Term) -> str:
        return self.terms[term[0]].format(*term[1:])

    def _framed(self, term: Term) -> list[str]:
        frames = self.frames[FAMILIES.get(term[0], term[0])]
        texts = (frame.format(self._phrase(term)) for frame in frames)
        return [text[0].upper() + text[1:] for text in texts]


@cache
def wordings() -> dict[str, Wordings]:
    """By language."""
    return checked(read_yaml(FILE), dict[str, Wordings], FILE)


class WordingRewriter:
    """Words measured questions again, with no model."""

    name = "wordings"

    def rewrite(self, requests: Sequence[Rewrite]) -> list[Question | None]:
        if unknown := sorted({request.language for request in requests} - set(wordings())):
            raise InputError(
                f"There are no wordings in {some_of(unknown)}, only in {some_of(wordings())}. "
                f"Rewrite with an LLM, or add the language to {FILE.name}."
            )
        rewritten: list[Question | None] = []
        # Frames come in few lengths, so each choice makes up for the error of those before it.
        owed = 0.0
        for request in requests:
            question, words = request.question, wordings()[request.language]
            if not question.meaning:
                rewritten.append(None)
                continue
            framed = {fmean(map(len, one)): one for one in words.options(question.meaning)}
            length = min(framed)
            if wanted := request.option_chars:
                length = min(framed, key=lambda size: abs(size - wanted - owed))
                owed = max(-wanted, min(wanted, owed + wanted - length))
            variant = zlib.crc32(" ".join(question.key).encode()) + request.sample
            stem = words.stem(question.meaning, variant)
            rewritten.append(replace(question, stem=stem, options=framed[length]))
        return rewritten
