"""WER with a third of every mouth's frames blacked out in spans.

python -m benchmarks.blackout SPLIT_DIR MODEL_DIR...
"""

import argparse
import zlib
from pathlib import Path
from statistics import mean

import numpy as np

from manyvoices.core.types import Recording, Speaker
from manyvoices.corpora import mcorec
from manyvoices.media.decode import Frames
from manyvoices.media.timeline import RecordingMedia
from manyvoices.scoring.mcorec import score_recording
from manyvoices.systems.mcorec import McorecSystem

SPAN_FRAMES = (5, 25)  # 0.2 to 1 s


class BlackedOut(RecordingMedia):
    """Each black span is followed by a clear one that is twice as long on average."""

    def __init__(self, recording: Recording, frame_size: int) -> None:
        super().__init__(recording, frame_size)
        self.recording = recording

    def mouth(self, speaker: Speaker, first: int, stop: int) -> Frames:
        rng = np.random.default_rng(zlib.crc32(f"{self.recording.id} {speaker.name}".encode()))
        spans = rng.integers(*SPAN_FRAMES, (self.recording.frames, 2), endpoint=True) * [1, 2]
        black = np.repeat(np.tile([True, False], len(spans)), spans.ravel())
        frames = super().mouth(speaker, first, stop)
        frames[black[first:stop]] = 0
        return frames


def wer(system: McorecSystem, recordings: list[Recording], media: type[RecordingMedia]) -> float:
    scores = []
    for recording in recordings:
        words = system.recogniser.recognise(
            recording, media(recording, system.recogniser.frame_size)
        )
        scores += score_recording(recording, system.settings.answer(recording, words))
    return mean(score.wer for score in scores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("split", type=Path)
    parser.add_argument("models", type=Path, nargs="+")
    arguments = parser.parse_args()
    recordings = mcorec.read(arguments.split)
    for model in arguments.models:
        system = McorecSystem.load(model)
        clear, blacked = (wer(system, recordings, media) for media in (RecordingMedia, BlackedOut))
        print(f"{model.name}: WER {clear:.1%} as recorded, {blacked:.1%} blacked out")


if __name__ == "__main__":
    main()
