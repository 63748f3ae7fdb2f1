"""Manifests: a format line, then one recording a line, as JSON."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path

from manyvoices.core.files import Header, adapter, check_format, parse_json, read_lines, whole
from manyvoices.core.types import Recording

FORMAT = 1


def write_manifest(path: Path, recordings: Iterable[Recording]) -> None:
    with whole(path) as draft, draft.open("wb") as file:
        file.write(json.dumps({"format": FORMAT}).encode() + b"\n")
        for recording in recordings:
            unset = None if recording.language else {"language"}  # so that digests do not change
            file.write(adapter(Recording).dump_json(recording, exclude=unset) + b"\n")


def read_manifest(path: Path) -> list[Recording]:
    return list(manifest_lines(path))


def manifest_lines(path: Path) -> Iterator[Recording]:
    """Holds one line at a time."""
    for source, line in manifest_rows(path):
        yield parse_json(line, Recording, source)


def manifest_rows(path: Path) -> Iterator[tuple[str, str]]:
    """Each recording's place in the file, and its JSON."""
    lines = read_lines(path)
    number, header = next(lines, (1, ""))
    found = parse_json(header, Header, f"{path}, line {number}, which states the format")
    check_format(found.format, FORMAT, path)
    return ((f"{path}, line {number}", line) for number, line in lines)
