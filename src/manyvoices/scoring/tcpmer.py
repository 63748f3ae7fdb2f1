"""MLC-SLM's tcpMER: errors in words or characters that count speakers and times as well."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.tokens import character_tokens
from manyvoices.core.types import Segment, Transcript, said_by
from manyvoices.core.varieties import SCORED_BY_CHARACTER, variety_of
from manyvoices.scoring.diarisation import best_pairs, diarisation
from manyvoices.scoring.intervals import Estimate, Groups, estimate, estimates, ungrouped
from manyvoices.scoring.normalisers import DEFAULT, Normaliser, load_normaliser
from manyvoices.scoring.timed_words import TimedWords, distance, timed_words

log = logging.getLogger(__name__)

OTHER = "other"  # the one variety of all recordings that are not MLC-SLM's
MEETEVAL_SPEAKERS = 20


@dataclass(frozen=True)
class RecordingScore:
    recording: str
    variety: str
    tokens: int
    errors: int
    recognition_errors: int  # those that remain when speakers are forgiven
    attribution_errors: int  # the rest
    der_paired_errors: int  # with the speakers paired by time, not by words
    speech_seconds: float
    diarisation_error_seconds: float
    speakers: int
    speakers_found: int


@dataclass(frozen=True)
class Scores:
    metrics: dict[str, Estimate]
    by_variety: dict[str, Estimate]
    recordings: list[RecordingScore]
    missing: list[str]  # recordings without a hypothesis, which count as deleted
    normaliser: str
    tallies: dict[str, Groups]  # behind each of the metrics


def score_transcripts(
    references: Mapping[str, Transcript],
    hypotheses: Mapping[str, Transcript],
    normaliser: str = DEFAULT,
) -> Scores:
    normalise = load_normaliser(normaliser)
    hypotheses = _under_reference_ids(hypotheses, references)
    if empty := [
        name
        for name, said in references.items()
        if not any(normalise(s.text).split() for s in said)
    ]:
        raise InputError(
            f"The reference has no words for {some_of(empty)}, so there is no rate. "
            "Restore the labels, or leave those recordings out."
        )
    if missing := [name for name in references if name not in hypotheses]:
        log.warning("The hypothesis lacks %s: counted as all deleted", some_of(missing))
    rows = [
        _score(name, *(tokenised(name, one, normalise) for one in (said, hypotheses.get(name, ()))))
        for name, said in references.items()
    ]
    if crowded := [row.recording for row in rows if row.speakers_found > MEETEVAL_SPEAKERS]:
        log.warning(
            "MeetEval would refuse %s: over %d speakers", some_of(crowded), MEETEVAL_SPEAKERS
        )
    tallies = _tallies(rows)
    varieties = {variety: estimate(group) for variety, group in tallies["tcpmer"].items()}
    return Scores(estimates(tallies), varieties, rows, missing, normalise.name, tallies)


def _tallies(rows: Sequence[RecordingScore]) -> dict[str, Groups]:
    def grouped(errors: Callable[[RecordingScore], int]) -> Groups:
        groups: dict[str, dict[str, tuple[float, float]]] = defaultdict(dict)
        for row in rows:
            groups[row.variety][row.recording] = errors(row), row.tokens
        return dict(sorted(groups.items()))

    return {
        "tcpmer": grouped(lambda row: row.errors),
        "pooled": ungrouped({row.recording: (row.errors, row.tokens) for row in rows}),
        "der": ungrouped(
            {row.recording: (row.diarisation_error_seconds, row.speech_seconds) for row in rows}
        ),
        "tcpmer_der_paired": grouped(lambda row: row.der_paired_errors),
        "recognition": grouped(lambda row: row.recognition_errors),
        "attribution": grouped(lambda row: row.attribution_errors),
    }


def _under_reference_ids(
    hypotheses: Mapping[str, Transcript], references: Mapping[str, Transcript]
) -> dict[str, Transcript]:
    """Recipes also write `American_0598_001` and `French(Canada)_0040_002`."""

    def folded(name: str) -> str:
        return re.sub(r"[\W_]+", "_", name).lower().removeprefix("english_")

    spellings = {folded(name): name for name in references}
    if len(spellings) < len(references):
        spellings = {}
    ids = {name: name if name in references else spellings.get(folded(name)) for name in hypotheses}
    if unknown := [name for name, known in ids.items() if known is None]:
        raise InputError(
            f"The hypothesis has {some_of(unknown)}, which the reference lacks. Check the split "
            f"and the ids; the reference's look like {some_of(list(references)[:2])}."
        )
    renamed: dict[str, Transcript] = {}
    for name, known in ids.items():
        if known in renamed:
            raise InputError(f"The hypothesis has {known} under two spellings. Keep one.")
        renamed[known or name] = hypotheses[name]
    return renamed


def tokenised(recording: str, transcript: Transcript, normalise: Normaliser) -> Transcript:
    variety = variety_of(recording)
    split = character_tokens if variety is None or variety in SCORED_BY_CHARACTER else str.split
    return tuple(
        Segment(s.speaker, s.start, s.end, " ".join(split(normalise(s.text)))) for s in transcript
    )


def _score(recording: str, reference: Transcript, hypothesis: Transcript) -> RecordingScore:
    said, heard = by_speaker(reference, False), by_speaker(hypothesis, True)
    tokens = sum(len(own.words) for own in said.values())
    unpaired = tokens + sum(len(own.words) for own in heard.values())
    pairs, saved = pair_speakers(said, heard)
    errors = unpaired - sum(saved[pair] for pair in pairs)
    recognition = min(errors, *_forgiving_speakers(said, reference, hypothesis))
    turns = diarisation(reference, hypothesis)
    return RecordingScore(
        recording=recording,
        variety=variety_of(recording) or OTHER,
        tokens=tokens,
        errors=errors,
        recognition_errors=recognition,
        attribution_errors=errors - recognition,
        der_paired_errors=unpaired - sum(saved[pair] for pair in turns.pairs),
        speech_seconds=turns.speech,
        diarisation_error_seconds=turns.error,
        speakers=len(said),
        speakers_found=len(heard),
    )


def pair_speakers(
    said: Mapping[str, TimedWords], heard: Mapping[str, TimedWords]
) -> tuple[list[tuple[str, str]], dict[tuple[str, str], int]]:
    """The pairs that leave the fewest errors, and the errors that each possible pair saves over
    deleting one speaker and inserting the other."""
    saved = {
        (true, found): len(ours.words) + len(theirs.words) - distance(ours, theirs)
        for true, ours in said.items()
        for found, theirs in heard.items()
    }
    gains = np.array(list(saved.values()), float).reshape(len(said), len(heard))
    return [(list(said)[row], list(heard)[column]) for row, column in best_pairs(gains)], saved


def by_speaker(transcript: Transcript, as_hypothesis: bool) -> dict[str, TimedWords]:
    speakers = sorted({segment.speaker for segment in transcript})
    return {name: timed_words(said_by(transcript, name), as_hypothesis) for name in speakers}


def _forgiving_speakers(
    said: Mapping[str, TimedWords], reference: Transcript, hypothesis: Transcript
) -> Iterable[int]:
    """The errors with all speakers as one, which suits segments that run over a change of speaker,
    and with each segment given its true speaker, which suits overlapping speech."""
    yield distance(
        timed_words(reference, False, widened=True), timed_words(hypothesis, True, widened=True)
    )

    starts, ends = np.array([(segment.start, segment.end) for segment in reference]).T

    def true_speaker(segment: Segment) -> str:
        shared = np.minimum(ends, segment.end) - np.maximum(starts, segment.start)
        spanned = np.maximum(ends, segment.end) - np.minimum(starts, segment.start)
        return reference[int(np.argmax(shared / spanned))].speaker

    corrected = tuple(replace(segment, speaker=true_speaker(segment)) for segment in hypothesis)
    yield sum(
        distance(ours, timed_words(said_by(corrected, name), True, widened=True))
        for name, ours in said.items()
    )
