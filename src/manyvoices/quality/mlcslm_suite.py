"""What must hold of labelled conversations in MLC-SLM's layout.

Thousands of hours always have a few odd lines, so a rule fails a recording only when much of it
is wrong.
"""

import re
from collections.abc import Sequence

from manyvoices.core.spans import merged, seconds_in
from manyvoices.core.tokens import UNSPACED
from manyvoices.core.types import Recording
from manyvoices.core.varieties import SCORED_BY_CHARACTER, variety_of
from manyvoices.corpora.dataset import Dataset
from manyvoices.quality.suites import Suite, table, within

MAX_SPEAKERS = 20  # MeetEval pairs no more
CHARACTERS_A_SECOND = (1, 60)  # English has about 15, Japanese about 7
TOLERATED = 0.25  # share of a recording's utterances, or of its labelled time
UNSPACED_RUN = re.compile(f"[{UNSPACED}]+")


def mlcslm_suites(datasets: Sequence[Dataset]) -> list[Suite]:
    ids, labels = [], []
    for dataset in datasets:
        # A corpus of the user's own has no varieties at all.
        has_varieties = any(variety_of(recording.id) for recording in dataset.recordings)
        for recording in dataset.recordings:
            name = f"{dataset.name}/{recording.id}"
            ids.append((name, has_varieties and not variety_of(recording.id)))
            if recording.transcript:
                labels.append((name, len(recording.speakers), *_oddities(recording)))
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
