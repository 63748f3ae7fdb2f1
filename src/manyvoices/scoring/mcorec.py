"""MCoRec's official metrics: speaker WER, conversation F1 and their joint error."""

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

from rapidfuzz.distance import Levenshtein

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.files import visible
from manyvoices.core.types import Hypothesis, Recording, Speaker, Transcript, said_by
from manyvoices.corpora.mcorec import LABELS, read_labels, recording_folders
from manyvoices.formats.mcorec import CONVERSATIONS, read_answers
from manyvoices.scoring.intervals import Tallies
from manyvoices.scoring.normalise import scored_words

log = logging.getLogger(__name__)

NORMALISER = "mcorec"
DECIMALS = 4  # the official scorer rounds each speaker's figures before it averages them


@dataclass(frozen=True)
class SpeakerScore:
    recording: str
    speaker: str
    words: int
    errors: int
    wer: float
    speaker_f1: float
    conversation_f1: float  # of the whole recording
    joint_error: float


def score_folders(reference: Path, hypothesis: Path) -> list[SpeakerScore]:
    """Score a submission folder against a split. A recording left out counts as all wrong."""
    references = [read_labels(folder) for folder in recording_folders(reference)]
    if unlabelled := [recording.id for recording in references if recording.transcript is None]:
        raise InputError(
            f"In {reference}, {some_of(unlabelled)} has no {LABELS}/. Score a labelled split."
        )
    folders = {folder.name: folder for folder in visible(hypothesis) if folder.is_dir()}
    if len(references) == 1 and (hypothesis / CONVERSATIONS).is_file():
        folders = {references[0].id: hypothesis}
    missing = [recording.id for recording in references if recording.id not in folders]
    if len(missing) == len(references):
        raise InputError(
            f"{hypothesis} has none of the recordings of {reference} ({some_of(missing, 3)}). "
            "Give the folder that has one subfolder for each."
        )
    if missing:
        log.warning(
            "%s lacks %s: counted as all deleted and ungrouped", hypothesis, some_of(missing)
        )

    scores = []
    for recording in references:
        names = [speaker.name for speaker in recording.speakers]
        nothing = Hypothesis((), {name: index for index, name in enumerate(names)})
        answers = read_answers(folders[recording.id], names) if recording.id in folders else nothing
        scores += score_recording(recording, answers)
    return scores


def score_recording(reference: Recording, hypothesis: Hypothesis) -> list[SpeakerScore]:
    truth = {speaker.name: speaker.conversation for speaker in reference.speakers}
    pairs = list(combinations(truth, 2))
    whole_f1 = conversation_f1(reference, hypothesis.conversations)
    scores = []
    for speaker in reference.speakers:
        said = _words(reference.transcript or (), speaker)
        errors = Levenshtein.distance(said, _words(hypothesis.transcript, speaker))
        wer = round(errors / max(len(said), 1), DECIMALS)  # jiwer 4's rule for a silent speaker
        own_pairs = [pair for pair in pairs if speaker.name in pair]
        f1 = round(_pair_f1(own_pairs, truth, hypothesis.conversations), DECIMALS)
        joint_error = 0.5 * wer + 0.5 * (1 - f1)
        scores.append(
            SpeakerScore(
                reference.id, speaker.name, len(said), errors, wer, f1, whole_f1, joint_error
            )
        )
    return scores


def conversation_f1(reference: Recording, conversations: Mapping[str, int]) -> float:
    truth = {speaker.name: speaker.conversation for speaker in reference.speakers}
    return _pair_f1(combinations(truth, 2), truth, conversations)


def tally(scores: Sequence[SpeakerScore]) -> dict[str, Tallies]:
    """WER and joint error are means over speakers; conversation F1 is a mean over recordings."""
    by_recording: dict[str, list[SpeakerScore]] = {}
    for score in scores:
        by_recording.setdefault(score.recording, []).append(score)
    groups = by_recording.items()
    return {
        "wer": {name: (sum(s.wer for s in group), len(group)) for name, group in groups},
        "conversation_f1": {name: (group[0].conversation_f1, 1) for name, group in groups},
        "joint_error": {
            name: (sum(s.joint_error for s in group), len(group)) for name, group in groups
        },
    }


def scored_cues(transcript: Transcript, speaker: Speaker) -> Transcript:
    """A cue that reaches outside the scored span is dropped."""
    return tuple(cue for cue in said_by(transcript, speaker.name) if speaker.scored.contains(cue))


def _words(transcript: Transcript, speaker: Speaker) -> list[str]:
    """Each cue is normalised alone."""
    return [word for cue in scored_cues(transcript, speaker) for word in scored_words(cue.text)]


def _pair_f1(
    pairs: Iterable[tuple[str, str]], truth: Mapping[str, int | None], guess: Mapping[str, int]
) -> float:
    verdicts = [(truth[a] == truth[b], guess[a] == guess[b]) for a, b in pairs]
    found = sum(true and guessed for true, guessed in verdicts)
    wrong = sum(true != guessed for true, guessed in verdicts)
    return 2 * found / (2 * found + wrong) if found else 0.0
