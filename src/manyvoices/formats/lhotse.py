"""Lhotse's manifests, as far as they say who spoke when in which files.

The library itself imports torch and runs what a manifest names, so only the tests use it.
"""

import gzip
import json
import re
import zlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ConfigDict, NonNegativeFloat, NonNegativeInt, ValidationError

from manyvoices.core.errors import InputError
from manyvoices.core.files import adapter, describe, parse_json, read_text, reading, whole
from manyvoices.core.limits import MAX_TEXT_BYTES

NAME = re.compile(r".*\.json(l)?(\.gz)?", re.IGNORECASE | re.DOTALL)


@dataclass(frozen=True)
class Row:
    __pydantic_config__ = ConfigDict(coerce_numbers_to_str=True, allow_inf_nan=False)


@dataclass(frozen=True)
class Source(Row):
    type: str
    channels: list[NonNegativeInt]  # the recording's number for each channel of the file
    source: str


@dataclass(frozen=True)
class Audio(Row):
    """Lhotse calls this a recording."""

    id: str
    sources: list[Source]
    sampling_rate: int
    num_samples: int
    duration: NonNegativeFloat
    transforms: list[dict[str, Any]] | None = None


@dataclass(frozen=True)
class Supervision(Row):
    id: str
    recording_id: str
    start: float  # within a cut, from the cut's start
    duration: NonNegativeFloat
    channel: int | list[int] = 0
    text: str | None = None
    speaker: str | None = None
    language: str | None = None
    custom: dict[str, Any] | None = None


@dataclass(frozen=True)
class Cut(Row):
    id: str
    type: str = "MonoCut"
    start: NonNegativeFloat = 0
    duration: NonNegativeFloat = 0
    channel: int | list[int] = 0
    supervisions: list[Supervision] = field(default_factory=list)
    recording: Audio | None = None


# Each kind of row by a key that only it has.
KINDS: dict[str, type[Row]] = {
    "sources": Audio,
    "recording_id": Supervision,
    "supervisions": Cut,
    "tracks": Cut,
}


def kind_of(path: Path) -> type[Row] | None:
    """What the manifest `path` lists. None for any other file."""
    if not (NAME.fullmatch(path.name) and path.is_file()):
        return None
    _, first = next(_values(path), (None, None))
    keys = first if isinstance(first, dict) else {}
    return next((kind for key, kind in KINDS.items() if key in keys), None)


def read_rows(path: Path, kind: type[Row]) -> Iterator[Any]:
    for place, value in _values(path):
        try:
            yield adapter(kind).validate_python(value)
        except ValidationError as error:
            raise InputError(f"{path}, {place}: {describe(error)}. Mend the manifest.") from None


def write_rows(path: Path, rows: Iterable[Row]) -> None:
    """As .jsonl.gz. The same rows give the same bytes."""
    with whole(path) as draft, gzip.GzipFile(draft, "wb", mtime=0) as file:
        for row in rows:
            plain = adapter(type(row)).dump_python(row, exclude_none=True)
            file.write(json.dumps(plain, ensure_ascii=False).encode() + b"\n")


def _values(path: Path) -> Iterator[tuple[str, Any]]:
    text = _unzipped(path) if path.suffix.lower() == ".gz" else read_text(path)
    if path.name.lower().removesuffix(".gz").endswith(".jsonl"):
        for number, line in enumerate(text.split("\n"), 1):
            if line.strip():
                yield f"line {number}", parse_json(line, object, f"{path}, line {number}")
    elif isinstance(values := parse_json(text, object, path), list):
        yield from ((f"entry {number}", value) for number, value in enumerate(values))


def _unzipped(path: Path) -> str:
    with reading(path):
        try:
            with gzip.open(path, "rt", encoding="utf-8-sig") as file:
                text = file.read(MAX_TEXT_BYTES + 1)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"Cannot unpack {path}: {error}. Restore the file.") from None
    if len(text) > MAX_TEXT_BYTES:
        raise InputError(f"{path} unpacks to over {MAX_TEXT_BYTES >> 20} MiB. Split it.")
    return text
