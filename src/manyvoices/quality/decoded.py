"""One recording's decoded media, as it waits on disk for the rest of its dataset."""

import hashlib
import os
import threading
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from manyvoices.core.types import Recording
from manyvoices.corpora.tasks import Task, track_files
from manyvoices.media.address import digest_of_media
from manyvoices.media.decode import grey_frames, pictures
from manyvoices.media.timeline import recording_audio
from manyvoices.quality.fingerprint import fingerprint

Extent = tuple[int, int]  # bytes of the spool


@dataclass(frozen=True)
class Decoded:
    spool: str  # a file that one worker appends to, since a file a clip would be a million
    samples: Extent  # these two are empty unless they are to be packed
    videos: dict[str, Extent]
    prints: Extent  # written last
    lengths: dict[str, int]
    content: str  # a digest of the sound; empty for silence, which is nobody's
    files: str  # a digest of the other files that the recording names

    def is_intact(self, folder: Path) -> bool:
        spool = folder / self.spool
        return spool.is_file() and spool.stat().st_size >= self.prints[1]

    def mapped(self, folder: Path, extent: Extent, row: DTypeLike) -> NDArray[Any]:
        """Not read, since a long track can be larger than memory."""
        if not (rows := (extent[1] - extent[0]) // np.dtype(row).itemsize):
            return np.zeros(0, row)
        return np.asarray(np.memmap(folder / self.spool, row, "r", extent[0], rows))


def decode(stem: Path, frame_size: int, packed: bool, task: Task[Recording]) -> Decoded:
    """`stem` starts the paths of this attempt's spools."""
    recording, spool = task.subject, Path(f"{stem}-{os.getpid()}-{threading.get_ident()}")
    samples = recording_audio(recording)
    with spool.open("ab") as file:

        def spooled(arrays: Iterable[NDArray[Any]]) -> Extent:
            start = file.tell()
            file.writelines(np.ascontiguousarray(array).data for array in arrays)
            return start, file.tell()

        paths = recording.video_paths
        videos = {path: spooled(grey_frames(path, frame_size)) for path in paths if packed}
        if packed:
            lengths = {path: (b - a) // frame_size**2 for path, (a, b) in videos.items()}
        else:
            lengths = {path: sum(1 for _ in pictures(path)) for path in paths}
        return Decoded(
            spool.name,
            spooled([samples] if packed else []),
            videos,
            spooled([fingerprint(samples, 0)]),
            lengths,
            hashlib.sha256(samples.data).hexdigest()[:16] if samples.any() else "",
            digest_of_media(*track_files(recording)),
        )
