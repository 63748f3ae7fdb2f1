"""What must hold of any dataset of recordings."""

import logging
from collections.abc import Collection, Iterator, Sequence

from great_expectations.expectations import (
    ExpectColumnValuesToBeUnique,
    ExpectTableRowCountToBeBetween,
)

from manyvoices.core.clock import FRAME_RATE
from manyvoices.core.limits import MAX_SECONDS, MAX_SPEAKERS, SLACK_SECONDS
from manyvoices.core.types import Recording
from manyvoices.corpora.dataset import Dataset
from manyvoices.quality.suites import Suite, table, within

log = logging.getLogger(__name__)

SLACK_FRAMES = 3
CUES_AT_ONCE = 200_000

Row = tuple[object, ...]


def recording_suites(
    datasets: Sequence[Dataset],
    known_bad: Collection[tuple[str, str, str]] = (),
    min_speakers: int = 1,
) -> Iterator[Suite]:
    """Each kind of table once, with the rows of all datasets, since a suite has a fixed cost.

    Cues are held to the audio's length unless they start after the scored span, where nothing
    uses them, or their (dataset, recording, speaker) is `known_bad` and left to cleaning.
    """
    sets, recordings, speakers, tracks = [], [], [], []
    cues: list[Row] = []
    for dataset in datasets:
        summary = dataset.summary
        needs_labels = summary.role != "eval"
        spoken = False
        for recording, sound in zip(dataset.stream(), summary.content, strict=True):
            spoken |= bool(recording.transcript)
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
            cues += _cue_rows(dataset.name, recording, known_bad)
            if len(cues) >= CUES_AT_ONCE:
                yield _cue_suite(cues)
                cues = []
        sets.append((dataset.name, len(summary.content), needs_labels and not spoken))

    yield from [
        Suite(
            "datasets",
            table(sets, "recordings", "wordless"),
            {
                "there is none": ExpectTableRowCountToBeBetween(min_value=1),
                "is empty": within("recordings", 1, None),
                "has no words, though it is for training or dev": within("wordless", 0, 0),
            },
        ),
        Suite(
            "recordings",
            table(recordings, "seconds", "speakers", "unlabelled", "mute"),
            {
                "id occurs twice": ExpectColumnValuesToBeUnique(column="row"),
                f"is empty or longer than {MAX_SECONDS} s": within("seconds", 0.04, MAX_SECONDS),
                f"has no speaker or more than {MAX_SPEAKERS}": within(
                    "speakers", min_speakers, MAX_SPEAKERS
                ),
                "has no labels": within("unlabelled", 0, 0),
                "has words but no sound": within("mute", 0, 0),
            },
        ),
        Suite(
            "speakers",
            table(speakers, "overrun"),
            {"scored span ends after the audio": within("overrun", None, SLACK_SECONDS)},
        ),
        Suite(
            "tracks",
            table(tracks, "first", "frames", "surplus", "overrun"),
            {
                "starts before frame 0": within("first", 0, None),
                "has no frames": within("frames", 1, None),
                "video is not as long as its metadata says": within(
                    "surplus", -SLACK_FRAMES, SLACK_FRAMES
                ),
                "ends after the audio": within("overrun", None, SLACK_SECONDS),
            },
        ),
        _cue_suite(cues),
    ]


def _cue_rows(
    dataset: str, recording: Recording, known_bad: Collection[tuple[str, str, str]]
) -> Iterator[Row]:
    name, late = f"{dataset}/{recording.id}", 0
    scored_until = {speaker.name: speaker.scored.end for speaker in recording.speakers}
    for cue in recording.transcript or ():
        overrun = cue.end - recording.duration
        if overrun > SLACK_SECONDS and (
            (dataset, recording.id, cue.speaker) in known_bad
            or cue.start >= scored_until[cue.speaker]
        ):
            late, overrun = late + 1, 0
        yield f"{name} {cue.speaker} at {cue.start:.3f} s", cue.start, cue.end - cue.start, overrun
    if late:
        log.warning("%s: %d unscored or known-bad cues end after the audio", name, late)


def _cue_suite(cues: list[Row]) -> Suite:
    return Suite(
        "cues",
        table(cues, "start", "seconds", "overrun"),
        {
            "starts before 0": within("start", 0, None),
            "ends before it starts": within("seconds", 0, None),
            "ends after the audio": within("overrun", None, SLACK_SECONDS),
        },
    )
