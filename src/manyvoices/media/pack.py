"""Media decoded once into flat files, from which any window is a memory-mapped slice."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from manyvoices.core.files import read_versioned, write_json
from manyvoices.core.types import Recording
from manyvoices.media.decode import Frames, Samples
from manyvoices.media.timeline import Media

FORMAT = 1
INDEX, AUDIO, VIDEO = "pack.json", "audio.float32", "video.uint8"


@dataclass
class Index:
    format: int
    frame_size: int
    audio: dict[str, tuple[int, int]] = field(default_factory=dict)  # recording id: sample range
    video: dict[str, tuple[int, int]] = field(default_factory=dict)  # track path: frame range


class PackWriter:
    def __init__(self, folder: Path, frame_size: int) -> None:
        self.folder = folder
        self.index = Index(FORMAT, frame_size)

    def add_audio(self, recording_id: str, samples: Samples) -> None:
        # As decoded, so that a model gives the same words from a pack and from the files.
        self.index.audio[recording_id] = self._append(AUDIO, samples, samples.itemsize)

    def add_video(self, path: str, frames: Frames) -> None:
        self.index.video[path] = self._append(VIDEO, frames, self.index.frame_size**2)

    def finish(self) -> None:
        write_json(self.folder / INDEX, self.index)

    def _append(self, name: str, rows: NDArray[np.number], row_bytes: int) -> tuple[int, int]:
        with (self.folder / name).open("ab") as file:
            start = file.tell() // row_bytes
            rows.tofile(file)
        return start, start + len(rows)


class PackedMedia(Media):
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.index = read_versioned(folder / INDEX, Index, FORMAT)
        super().__init__(self.index.frame_size)

    # Mapped on first use, so that a loader process maps the files instead of receiving a copy.
    @cached_property
    def _audio(self) -> Samples:
        return np.asarray(np.memmap(self.folder / AUDIO, np.float32, "r"))

    @cached_property
    def _video(self) -> Frames:
        pixels = np.asarray(np.memmap(self.folder / VIDEO, np.uint8, "r"))
        return pixels.reshape(-1, self.frame_size, self.frame_size)

    def _samples(self, recording: Recording, start: int, stop: int) -> Samples:
        return self._audio[slice(*self.index.audio[recording.id])][start:stop]

    def _frames(self, path: str, first: int, stop: int) -> Frames:
        return self._video[slice(*self.index.video[path])][first:stop]
