"""Datasets: which part of which corpus, and the folder that preparation makes of it."""

import importlib
import importlib.util
import logging
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from pydantic import Field, field_validator

from manyvoices.core.files import read_versioned
from manyvoices.core.params import Params
from manyvoices.core.types import Recording
from manyvoices.corpora.reading import read_corpus
from manyvoices.corpora.subset import read_left_out, subset_of
from manyvoices.formats.manifest import manifest_lines, read_manifest

if TYPE_CHECKING:
    from manyvoices.media.timeline import Media

log = logging.getLogger(__name__)

FORMAT = 1
SUMMARY, MANIFEST = "dataset.json", "manifest.jsonl"

Role = Literal["train", "dev", "eval"]
Fraction = Annotated[float, Field(ge=0, le=1)]
Share = tuple[Fraction, Fraction]  # the part of a corpus whose lots lie between the two


@dataclass(frozen=True)
class Selection:
    recordings: list[Recording]
    left_out: set[str]  # ids that a subset left out, here or when the source was made


class SourceParams(Params):
    reader: str
    path: Path
    share: Share = (0, 1)
    exclude: tuple[str, ...] = ()  # ids of recordings
    subset: float | None = Field(None, gt=0, le=1)  # the share of the rest to keep

    @field_validator("reader")
    @classmethod
    def _is_installed(cls, name: str) -> str:
        if not name.isidentifier() or not importlib.util.find_spec(f"manyvoices.corpora.{name}"):
            raise ValueError(f"manyvoices.corpora has no reader {name!r}")
        return name

    def read(self) -> list[Recording]:
        return self.select().recordings

    def select(self) -> Selection:
        reader = importlib.import_module(f"manyvoices.corpora.{self.reader}")
        left_out = read_left_out(self.path)
        excluded = set(self.exclude) - left_out
        recordings = in_share(read_corpus(reader.read, self.path, excluded), self.share)
        if self.subset is None:
            return Selection(recordings, left_out)
        ids = [recording.id for recording in recordings]
        kept = subset_of(ids, self.subset)
        log.warning(
            "%s: subset %g keeps %d of %d recordings", self.path, self.subset, len(kept), len(ids)
        )
        return Selection([one for one in recordings if one.id in kept], left_out | set(ids) - kept)


class DatasetParams(SourceParams):
    role: Role
    packed: bool = True


def in_share(recordings: list[Recording], share: Share) -> list[Recording]:
    if share == (0, 1):
        return recordings
    return [recording for recording in recordings if share[0] <= _lot(recording) < share[1]]


def _lot(recording: Recording) -> float:
    """A fixed number in [0, 1) from the words, so that equal sentences fall in the same share."""
    words = " ".join(segment.text for segment in recording.transcript or ()).lower()
    return zlib.crc32((words or recording.id).encode()) / 2**32


@dataclass(frozen=True)
class Summary:
    format: int
    role: Role
    source: str
    digest: str  # of the manifest and of every media file that it names
    frame_size: int
    packed: bool
    recordings: int
    hours: float
    content: list[str]  # for each recording, a digest of its decoded sound
    decoded_frames: dict[str, int]  # for each track's path
    media_of: str | None = None  # the dataset beside this one that holds its decoded media


class Dataset:
    """A prepared dataset. Its parts are read when first used."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.name = folder.name

    @cached_property
    def summary(self) -> Summary:
        return read_versioned(self.folder / SUMMARY, Summary, FORMAT)

    @cached_property
    def recordings(self) -> list[Recording]:
        return read_manifest(self.folder / MANIFEST)

    def stream(self) -> Iterator[Recording]:
        """The same one at a time, for work that need not hold a corpus's labels."""
        return manifest_lines(self.folder / MANIFEST)

    @cached_property
    def media(self) -> "Media":
        from manyvoices.media.pack import PackedMedia
        from manyvoices.media.timeline import Media

        if not self.summary.packed:
            return Media(self.summary.frame_size)
        return PackedMedia(self.folder.parent / (self.summary.media_of or self.name))
