"""What must hold of any dataset of recordings."""

import logging
from collections.abc import Collection, Sequence

from great_expectations.expectations import (
    ExpectColumnValuesToBeUnique,
    ExpectTableRowCountToBeBetween,
)

from manyvoices.core.clock import FRAME_RATE
from manyvoices.core.limits import MAX_SECONDS, MAX_SPEAKERS, SLACK_SECONDS
from manyvoices.corpora.dataset import Dataset
from manyvoices.quality.suites import Suite, table, within

log = logging.getLogger(__name__)

SLACK_FRAMES = 3


def recording_suites(
    datasets: Sequence[Dataset],
    known_bad: Collection[tuple[str, str, str]] = (),
    min_speakers: int = 1,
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
        Suite(
            "cues",
            table(cues, "start", "seconds", "overrun"),
            {
                "starts before 0": within("start", 0, None),
                "ends before it starts": within("seconds", 0, None),
                "ends after the audio": within("overrun", None, SLACK_SECONDS),
            },
        ),
    ]
