"""What the faces of a prepared dataset show, worked out once for each recording and kept."""

from dataclasses import dataclass, replace
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from manyvoices.core.kept import Kept
from manyvoices.core.types import Recording
from manyvoices.corpora.dataset import Dataset
from manyvoices.corpora.tasks import Task, run_tasks, track_files
from manyvoices.media.timeline import Media
from manyvoices.quality.audit.judge import Seat, seated, signals_of
from manyvoices.quality.audit.params import Sense
from manyvoices.quality.audit.signals import Signal


@dataclass(frozen=True)
class Watched:
    speakers: list[dict[Sense, str]]  # signals in hexadecimal, since JSON has no NaN

    def is_intact(self, folder: Path) -> bool:
        return True


def watch(dataset: Dataset, senses: tuple[Sense, ...], kept: Kept[Watched]) -> list[list[Seat]]:
    summary = dataset.summary
    # A pack holds the files as they were when it was made, which may not be as they are now.
    settings = senses, summary.frame_size, summary.packed and summary.digest
    tasks = [
        Task.of(
            one,
            replace(one, transcript=one.transcript and (), words=()),
            track_files(one),
            settings,
        )
        for one in dataset.recordings
    ]
    work = partial(_watched, dataset.folder.resolve(), summary.digest, senses)
    run_tasks(kept, tasks, work, "Auditing labels")
    return [
        seated(recording, list(map(_unpacked, kept[task.key].speakers)))
        for recording, task in zip(dataset.recordings, tasks, strict=True)
    ]


def _watched(
    folder: Path, digest: str, senses: tuple[Sense, ...], task: Task[Recording]
) -> Watched:
    speakers = signals_of(task.subject, _media(folder, digest), senses)
    return Watched([{sense: s.tobytes().hex() for sense, s in own.items()} for own in speakers])


def _unpacked(signals: dict[Sense, str]) -> dict[Sense, Signal]:
    return {sense: np.frombuffer(bytes.fromhex(s), np.float32) for sense, s in signals.items()}


@lru_cache(maxsize=1)
def _media(folder: Path, digest: str) -> Media:
    """Opened once in each worker. `digest` tells apart the datasets that a folder has held."""
    return Dataset(folder).media
