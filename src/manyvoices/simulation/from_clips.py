"""MCoRec-style recordings whose voices and lips are those of real clips."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Self

import numpy as np
from numpy.random import Generator
from pydantic import model_validator

from manyvoices.core.errors import InputError
from manyvoices.core.params import Params
from manyvoices.core.progress import in_threads
from manyvoices.core.types import Recording, Span
from manyvoices.corpora.dataset import Share, SourceParams, in_share
from manyvoices.media.decode import Frames
from manyvoices.media.timeline import Media
from manyvoices.simulation.conversations import Turn, Utterance
from manyvoices.simulation.recordings import RecordingParams, simulate_recording

MOUTH_SIZE = 96


class ClipRecordingParams(Params):
    clips: SourceParams
    shares: dict[str, Share]  # of the clips, for each split
    recordings: RecordingParams

    @model_validator(mode="after")
    def _every_split_has_clips(self) -> Self:
        if self.shares.keys() != self.recordings.counts.keys():
            raise ValueError("shares and recordings.counts must name the same splits")
        for (one, first), (other, second) in combinations(self.shares.items(), 2):
            if max(first[0], second[0]) < min(first[1], second[1]):
                raise ValueError(f"the shares of {one} and {other} overlap, so clips would leak")
        return self


@dataclass
class ClipTalker:
    """One person's clips, said in random order without repeats for as long as they last."""

    clips: Sequence[Recording]
    unsaid: list[int]  # shared by the seats that one person fills in a recording

    def sentence(self, rng: Generator) -> Utterance:
        if not self.unsaid:
            self.unsaid += rng.permutation(len(self.clips)).tolist()
        clip = self.clips[self.unsaid.pop()]
        media = Media(MOUTH_SIZE)
        timed = clip.words or clip.transcript or ()
        return Utterance(
            text=" ".join(segment.text for segment in clip.transcript or ()),
            samples=media.audio(clip, 0, clip.frames),
            mouth=media.mouth(clip.speakers[0], 0, clip.frames),
            speech=Span(timed[0].start, min(timed[-1].end, clip.duration)),
        )

    def back_channel(self, rng: Generator) -> None:
        return None

    def face(self, turns: Sequence[Turn], frames: int, rng: Generator) -> Frames:
        """Between turns the last picture stays."""
        face = np.empty((frames, MOUTH_SIZE, MOUTH_SIZE), np.uint8)
        face[:] = (turns[0].utterance if turns else self.sentence(rng)).mouth[0]
        for turn, until in zip(turns, [*(turn.first for turn in turns[1:]), frames], strict=False):
            face[turn.first : turn.stop] = turn.utterance.mouth
            face[turn.stop : until] = turn.utterance.mouth[-1]
        return face


def simulate_splits(folder: Path, params: ClipRecordingParams, seed: int) -> None:
    clips = params.clips.read()
    for split, share in params.shares.items():
        _simulate_split(folder / split, in_share(clips, share), params.recordings, split, seed)


def _simulate_split(
    folder: Path, clips: Sequence[Recording], params: RecordingParams, split: str, seed: int
) -> None:
    """Write `params.counts[split]` recordings. People are drawn in proportion to their clips, so a
    corpus with one main talker seats that talker several times."""
    longest = params.seconds / max(size for sizes in params.groups for size in sizes) / 1.5
    spoken = [clip for clip in clips if clip.transcript and clip.duration <= longest]
    if not spoken:
        raise InputError(
            f"None of the {len(clips)} clips for {split} has words and lasts at most "
            f"{longest:.1f} s. Give more clips, a larger share, or longer recordings."
        )
    by_person = defaultdict(list)
    for clip in spoken:
        by_person[clip.speakers[0].name].append(clip)
    earlier = list(params.counts)[: list(params.counts).index(split)]
    first_number = sum(params.counts[name] for name in earlier)

    def write(number: int) -> None:
        rng = np.random.default_rng([seed, number])
        unsaid: dict[str, list[int]] = defaultdict(list)

        def seat() -> ClipTalker:
            person = spoken[rng.integers(len(spoken))].speakers[0].name
            return ClipTalker(by_person[person], unsaid[person])

        sizes = params.groups[number % len(params.groups)]
        talkers = [[seat() for _ in range(size)] for size in sizes]
        simulate_recording(
            folder / f"session_{number}", talkers, params, rng, labelled=split != "eval"
        )

    numbers = range(first_number, first_number + params.counts[split])
    list(in_threads(write, numbers, f"Simulating {split}"))
