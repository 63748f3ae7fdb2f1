"""Reference against hypothesis, word by word, with each scorer's own tokens and speaker pairs."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import Literal

from meeteval.wer.matching.cy_levenshtein import (
    time_constrained_levenshtein_distance_with_alignment,
)
from rapidfuzz.distance import Levenshtein

from manyvoices.core.types import Recording, Transcript, said_by
from manyvoices.scoring.mcorec import scored_cues
from manyvoices.scoring.normalise import scored_words
from manyvoices.scoring.normalisers import Normaliser
from manyvoices.scoring.tcpmer import by_speaker, pair_speakers, tokenised
from manyvoices.scoring.timed_words import COLLAR_SECONDS, TimedWords

PIECE_WORDS = 5000  # MeetEval's alignment takes memory for every pair of words

Kind = Literal["correct", "substitution", "deletion", "insertion"]
Timed = tuple[str, float]  # a word, and the time of its middle
Indices = tuple[int | None, int | None]  # in the reference and in the hypothesis


@dataclass(frozen=True, slots=True)
class Word:
    said: str | None
    heard: str | None
    time: float

    @property
    def kind(self) -> Kind:
        if self.said is None:
            return "insertion"
        if self.heard is None:
            return "deletion"
        return "correct" if self.said == self.heard else "substitution"


@dataclass(frozen=True)
class Lane:
    """A reference speaker beside the one that the scorer pairs them with. Either may be absent."""

    speaker: str | None
    found: str | None
    reference: Transcript
    hypothesis: Transcript
    words: list[Word]

    def count(self, kind: Kind) -> int:
        return sum(word.kind == kind for word in self.words)

    @property
    def errors(self) -> int:
        return len(self.words) - self.count("correct")


def mcorec_lanes(recording: Recording, hypothesis: Transcript) -> list[Lane]:
    lanes = []
    for speaker in recording.speakers:
        cues = [scored_cues(some, speaker) for some in (recording.transcript or (), hypothesis)]
        said, heard = (list(_spread(some)) for some in cues)
        words = _words(said, heard, _edits([w for w, _ in said], [w for w, _ in heard]))
        lanes.append(Lane(speaker.name, speaker.name, cues[0], cues[1], words))
    return lanes


def longform_lanes(
    recording: Recording, hypothesis: Transcript, normalise: Normaliser
) -> list[Lane]:
    reference = recording.transcript or ()
    said = by_speaker(tokenised(recording.id, reference, normalise), False)
    heard = by_speaker(tokenised(recording.id, hypothesis, normalise), True)
    partners = dict(pair_speakers(said, heard)[0])

    def lane(true: str | None, found: str | None) -> Lane:
        nobody = TimedWords([], [], True)
        ours = nobody if true is None else said[true]
        theirs = nobody if found is None else heard[found]
        return Lane(
            true,
            found,
            () if true is None else said_by(reference, true),
            () if found is None else said_by(hypothesis, found),
            _words(_middles(ours), _middles(theirs), _timed_edits(ours, theirs)),
        )

    extra = (name for name in heard if name not in partners.values())
    return [*(lane(name, partners.get(name)) for name in said), *(lane(None, n) for n in extra)]


def _words(said: list[Timed], heard: list[Timed], edits: Iterable[Indices]) -> list[Word]:
    return [
        Word(
            None if ours is None else said[ours][0],
            None if theirs is None else heard[theirs][0],
            heard[theirs or 0][1] if ours is None else said[ours][1],
        )
        for ours, theirs in edits
    ]


def _spread(cues: Transcript) -> Iterator[Timed]:
    for cue in cues:
        words = scored_words(cue.text)
        for index, word in enumerate(words):
            yield word, cue.start + (cue.end - cue.start) * (index + 0.5) / len(words)


def _middles(timed: TimedWords) -> list[Timed]:
    pairs = zip(timed.words, timed.times, strict=True)
    return [(word, (start + end) / 2 - COLLAR_SECONDS) for word, (start, end) in pairs]


def _edits(said: list[str], heard: list[str]) -> Iterator[Indices]:
    for run in Levenshtein.opcodes(said, heard):
        ours, theirs = range(run.src_start, run.src_end), range(run.dest_start, run.dest_end)
        for step in range(max(len(ours), len(theirs))):
            yield ours[step] if ours else None, theirs[step] if theirs else None


def _timed_edits(said: TimedWords, heard: TimedWords) -> Iterator[Indices]:
    """A long stream is aligned in pieces, which can cost an error or two more at each cut."""
    ours, theirs = ([time for _, time in _middles(timed)] for timed in (said, heard))
    reached = list(accumulate(theirs, max))
    cuts = range(PIECE_WORDS, len(ours), PIECE_WORDS)
    times = accumulate(((ours[cut - 1] + ours[cut]) / 2 for cut in cuts), max)
    inner = zip(cuts, (bisect_left(reached, time) for time in times), strict=True)
    for (a, b), (a_stop, b_stop) in pairwise([(0, 0), *inner, (len(ours), len(theirs))]):
        found = time_constrained_levenshtein_distance_with_alignment(
            said.words[a:a_stop],
            heard.words[b:b_stop],
            said.times[a:a_stop],
            heard.times[b:b_stop],
            prune=said.ascending and heard.ascending,
        )
        for i, j in found["alignment"]:
            yield None if i is None else a + i, None if j is None else b + j
