"""What must hold of labelled conversations in MLC-SLM's layout.

Thousands of hours always have a few odd lines, so a rule fails a recording only when much of it
is wrong.
"""

from collections.abc import Sequence

from manyvoices.core.spans import merged, seconds_in
from manyvoices.core.types import Recording
from manyvoices.core.varieties import SCORED_BY_CHARACTER, variety_of
from manyvoices.corpora.dataset import Dataset
from manyvoices.quality.shared_words import UNSPACED_RUN
from manyvoices.quality.suites import Suite, table, within

MAX_SPEAKERS = 20  # the challenge's scorer, MeetEval, pairs no more
CHARACTERS_A_SECOND = (1, 60)  # English has about 15, Japanese about 7
TOLERATED = 0.25  # share of a recording's utterances, or of its labelled time


def mlcslm_suites(datasets: Sequence[Dataset]) -> list[Suite]:
    ids, labels = [], []
    for dataset in datasets:
        unplaced, has_varieties = [], False  # a corpus of the user's own has none at all
        for recording in dataset.stream():
            name, variety = f"{dataset.name}/{recording.id}", variety_of(recording.id)
            has_varieties |= bool(variety)
            unplaced.append((name, not variety and not recording.language))
            if recording.transcript:
                speakers = len(recording.speakers) if variety else 0
                labels.append((name, speakers, *_oddities(recording)))
        ids += [(name, has_varieties and lost) for name, lost in unplaced]
    slowest, fastest = CHARACTERS_A_SECOND
    return [
        Suite(
            "varieties",
            table(ids, "unknown"),
            {"lies in no known variety's folder, unlike others": within("unknown", 0, 0)},
        ),
        Suite(
            "conversations",
            table(labels, "speakers", "empty", "doubled", "rushed", "rate", "foreign"),
            {
                f"has more than {MAX_SPEAKERS} speakers": within("speakers", None, MAX_SPEAKERS),
                "many utterances have no text": within("empty", 0, TOLERATED),
                "speakers often overlap themselves": within("doubled", None, TOLERATED),
                "many utterances are too short for their text": within("rushed", 0, TOLERATED),
                f"has under {slowest} or over {fastest} characters a labelled second": within(
                    "rate", slowest, fastest
                ),
                "text is not in its variety's script": within("foreign", 0, 0),
            },
        ),
    ]


def _oddities(recording: Recording) -> tuple[float, float, float, float, bool]:
    said = recording.transcript or ()
    seconds = max(seconds_in(said), 1e-3)
    own = sum(seconds_in(merged(recording.said_by(one.name))) for one in recording.speakers)
    text = "".join(segment.text for segment in said)
    unspaced = sum(map(len, UNSPACED_RUN.findall(text))) / max(len(text), 1)
    variety = variety_of(recording.id)
    return (
        sum(not segment.text for segment in said) / len(said),
        1 - own / seconds,
        sum(len(s.text) > CHARACTERS_A_SECOND[1] * (s.end - s.start) for s in said) / len(said),
        len(text) / seconds,
        unspaced < 0.1 if variety in SCORED_BY_CHARACTER else bool(variety) and unspaced > 0.5,
    )
