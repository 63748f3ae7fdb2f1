"""Scores of users' files. Each function imports its own scorer, so that commands start fast."""

import logging
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.types import Hypothesis, Recording, Transcript
from manyvoices.corpora.mcorec import LABELS, read_split_labels
from manyvoices.corpora.reading import attempt, gathered, require_within_limits
from manyvoices.formats.mcorec import read_answers
from manyvoices.formats.submissions import answer_folders
from manyvoices.scoring.intervals import Estimate, estimate
from manyvoices.scoring.normalisers import DEFAULT

if TYPE_CHECKING:
    from manyvoices.scoring import qa, tcpmer
    from manyvoices.scoring.mcorec import SpeakerScore

log = logging.getLogger(__name__)

LATE_SECONDS = 60  # references have no length, and people talk on after the last label


@dataclass(frozen=True)
class McorecScores:
    metrics: dict[str, Estimate]  # wer, conversation_f1 and joint_error
    speakers: "list[SpeakerScore]"
    normaliser: str


def score_mcorec(reference: Path, hypothesis: Path) -> McorecScores:
    """Scores a folder or zip of answers against a split. A recording left out is all wrong."""
    from manyvoices.scoring.mcorec import NORMALISER, score_recording, tally

    recordings = read_split_labels(reference)
    if unlabelled := [recording.id for recording in recordings if recording.transcript is None]:
        raise InputError(
            f"In {reference}, {some_of(unlabelled)} has no {LABELS}/. Score a labelled split."
        )
    if not any(recording.transcript for recording in recordings):
        raise InputError(f"{reference} has no words, so there is no rate. Restore its labels.")
    ids = [recording.id for recording in recordings]
    with answer_folders(hypothesis, ids, reference.resolve().name) as folders:
        if not folders:
            raise InputError(
                f"{hypothesis} has none of the recordings of {reference} ({some_of(ids, 3)}). "
                "Give the folder or zip that has one subfolder for each."
            )
        if missing := [name for name in ids if name not in folders]:
            log.warning(
                "%s lacks %s: counted as all deleted and ungrouped", hypothesis, some_of(missing)
            )

        def scored(recording: Recording) -> "list[SpeakerScore]":
            return score_recording(recording, _answers(recording, folders.get(recording.id)))

        parts = gathered(attempt(one.id, scored, one) for one in recordings)
    speakers = [score for part in parts for score in part]
    metrics = {name: estimate(tallies) for name, tallies in tally(speakers).items()}
    return McorecScores(metrics, speakers, NORMALISER)


def score_tcpmer(reference: Path, hypothesis: Path, normaliser: str = DEFAULT) -> "tcpmer.Scores":
    from manyvoices.corpora.references import read_references
    from manyvoices.formats.transcripts import read_transcripts
    from manyvoices.scoring.tcpmer import score_transcripts

    references, hypotheses = read_references(reference), read_transcripts(hypothesis)
    ends, heard_until = _ends(references, reference), _ends(hypotheses, hypothesis)
    for name in (name for name in hypotheses if name in ends):
        _note_late(hypothesis, name, heard_until[name], ends[name])
    if hypotheses and not any(one.text for said in hypotheses.values() for one in said):
        log.warning("%s has times but no words, so only `der` means anything", hypothesis)
    _note_decomposed(reference, references)
    _note_decomposed(hypothesis, hypotheses)
    try:
        return score_transcripts(references, hypotheses, normaliser)
    except InputError as error:
        raise InputError(f"Cannot score {hypothesis} against {reference}. {error}") from None


def score_qa(reference: Path, hypothesis: Path) -> "qa.Scores":
    from manyvoices.formats import answers
    from manyvoices.formats.questions import read_questions
    from manyvoices.scoring.qa import score_answers

    questions, given = read_questions(reference), answers.read_answers(hypothesis)
    if not all(question.recording for question in questions):
        raise InputError(
            f"{reference} has questions on no recording. Give each a session_id or a path."
        )
    try:
        scores = score_answers(questions, given)
    except InputError as error:
        raise InputError(f"Cannot score {hypothesis} against {reference}. {error}") from None
    for fault, keys in (("missing", scores.missing), ("unreadable", scores.unreadable)):
        if keys:
            log.warning("%s, so counted as wrong: %s", fault, some_of(map(" ".join, keys), 5))
    return scores


def _answers(recording: Recording, folder: Path | None) -> Hypothesis:
    names = [speaker.name for speaker in recording.speakers]
    if folder is None:
        return Hypothesis((), {name: index for index, name in enumerate(names)})
    answers = read_answers(folder, names)
    _note_late(folder, recording.id, _end(answers.transcript), recording.duration)
    return answers


def _ends(transcripts: Mapping[str, Transcript], source: Path) -> dict[str, float]:
    ends = {name: _end(said) for name, said in transcripts.items()}
    for name, said in transcripts.items():
        require_within_limits(name, ends[name], len({one.speaker for one in said}), source)
    return ends


def _end(transcript: Transcript) -> float:
    return max((segment.end for segment in transcript), default=0)


def _note_decomposed(source: Path, transcripts: Mapping[str, Transcript]) -> None:
    """Composing the text would give another figure than the challenge's scorer."""
    if names := [
        name
        for name, said in transcripts.items()
        if not all(unicodedata.is_normalized("NFC", one.text) for one in said)
    ]:
        log.warning(
            "%s: the text of %s is not in Unicode's form NFC, so words that look equal may count "
            "as errors, as they do in the challenge.",
            *(source, some_of(names, 3)),
        )


def _note_late(source: Path, name: str, end: float, true_end: float) -> None:
    if end > true_end + LATE_SECONDS:
        log.warning(
            "%s: %s goes on until %.0f s, but its reference ends at %.0f s. Check the times.",
            *(source, name, end, true_end),
        )
