"""What must hold of any dataset of recordings."""

import logging
from collections.abc import Collection, Iterable, Sequence

import pandas as pd
from great_expectations.expectations import (
    Expectation,
    ExpectColumnValuesToBeBetween,
    ExpectColumnValuesToBeUnique,
    ExpectTableRowCountToBeBetween,
)

from manyvoices.core.clock import FRAME_RATE
from manyvoices.core.limits import MAX_SECONDS, MAX_SPEAKERS, SLACK_SECONDS
from manyvoices.corpora.dataset import Dataset
from manyvoices.quality.suites import Suite

log = logging.getLogger(__name__)

SLACK_FRAMES = 3


def recording_suites(
    datasets: Sequence[Dataset], known_bad: Collection[tuple[str, str, str]] = ()
) -> list[Suite]:
    """Each kind of table once, with the rows of all datasets, since a suite has a fixed cost.

    Cues are held to the audio's length unless they start after the scored span, where nothing
    uses them, or their (dataset, recording, speaker) is `known_bad` and left to cleaning.
    """
    sets, recordings, speakers, tracks, cues = [], [], [], [], []
    for dataset in datasets:
        summary = dataset.summary
        needs_labels = summary.role != "eval"
        spoken = sum(bool(recording.transcript) for recording in dataset.recordings)
        sets.append((dataset.name, len(dataset.recordings), needs_labels and not spoken))
        for recording, sound in zip(dataset.recordings, summary.content, strict=True):
            name, length = f"{dataset.name}/{recording.id}", recording.duration
            unlabelled = needs_labels and recording.transcript is None
            mute = bool(recording.transcript) and not sound
            recordings.append((name, length, len(recording.speakers), unlabelled, mute))
            for speaker in recording.speakers:
                speakers.append((f"{name} {speaker.name}", speaker.scored.end - length))
                for track in speaker.tracks:
                    stated = track.stop - track.first
                    surplus = summary.decoded_frames[track.path] - stated
                    overrun = track.stop / FRAME_RATE - length
                    tracks.append((track.path, track.first, stated, surplus, overrun))
            scored_until = {speaker.name: speaker.scored.end for speaker in recording.speakers}
            late = 0
            for cue in recording.transcript or ():
                row = f"{name} {cue.speaker} at {cue.start:.3f} s"
                overrun = cue.end - length
                known = (dataset.name, recording.id, cue.speaker) in known_bad
                if overrun > SLACK_SECONDS and (known or cue.start >= scored_until[cue.speaker]):
                    late, overrun = late + 1, 0
                cues.append((row, cue.start, cue.end - cue.start, overrun))
            if late:
                log.warning("%s: %d unscored or known-bad cues end after the audio", name, late)

    return [
        Suite(
            "datasets",
            _table(sets, "recordings", "wordless"),
            {
                "there is none": ExpectTableRowCountToBeBetween(min_value=1),
                "is empty": _within("recordings", 1, None),
                "has no words, though it is for training or dev": _within("wordless", 0, 0),
            },
        ),
        Suite(
            "recordings",
            _table(recordings, "seconds", "speakers", "unlabelled", "mute"),
            {
                "id occurs twice": ExpectColumnValuesToBeUnique(column="row"),
                f"is empty or longer than {MAX_SECONDS} s": _within("seconds", 0.04, MAX_SECONDS),
                f"has no speaker or more than {MAX_SPEAKERS}": _within("speakers", 1, MAX_SPEAKERS),
                "has no labels": _within("unlabelled", 0, 0),
                "has words but no sound": _within("mute", 0, 0),
            },
        ),
        Suite(
            "speakers",
            _table(speakers, "overrun"),
            {"scored span ends after the audio": _within("overrun", None, SLACK_SECONDS)},
        ),
        Suite(
            "tracks",
            _table(tracks, "first", "frames", "surplus", "overrun"),
            {
                "starts before frame 0": _within("first", 0, None),
                "has no frames": _within("frames", 1, None),
                "video is not as long as its metadata says": _within(
                    "surplus", -SLACK_FRAMES, SLACK_FRAMES
                ),
                "ends after the audio": _within("overrun", None, SLACK_SECONDS),
            },
        ),
        Suite(
            "cues",
            _table(cues, "start", "seconds", "overrun"),
            {
                "starts before 0": _within("start", 0, None),
                "ends before it starts": _within("seconds", 0, None),
                "ends after the audio": _within("overrun", None, SLACK_SECONDS),
            },
        ),
    ]


def _table(rows: Iterable[tuple[object, ...]], *columns: str) -> pd.DataFrame:
    table = pd.DataFrame(list(rows), columns=["row", *columns]).astype(
        dict.fromkeys(columns, float)
    )
    return table.fillna(float("-inf"))  # a range check would let NaN pass


def _within(column: str, low: float | None, high: float | None) -> Expectation:
    return ExpectColumnValuesToBeBetween(column=column, min_value=low, max_value=high)
