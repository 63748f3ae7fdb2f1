"""MCoRec's official metrics: speaker WER, conversation F1 and their joint error."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations

from rapidfuzz.distance import Levenshtein

from manyvoices.core.types import Hypothesis, Recording, Speaker, Transcript, said_by
from manyvoices.scoring.intervals import Tallies
from manyvoices.scoring.normalise import scored_words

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
