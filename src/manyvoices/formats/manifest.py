"""Manifests: a format line, then one recording a line, as JSON."""

import json
from collections.abc import Iterable
from pathlib import Path

from manyvoices.core.files import adapter, check_format, parse_json, read_text, whole
from manyvoices.core.types import Recording

FORMAT = 1


def write_manifest(path: Path, recordings: Iterable[Recording]) -> None:
    with whole(path) as draft, draft.open("wb") as file:
        file.write(json.dumps({"format": FORMAT}).encode() + b"\n")
        file.writelines(adapter(Recording).dump_json(recording) + b"\n" for recording in recordings)


def read_manifest(path: Path) -> list[Recording]:
    header, *lines = read_text(path).split("\n")
    check_format(parse_json(header, dict[str, int], path).get("format", 0), FORMAT, path)
    return [
        parse_json(line, Recording, f"{path}, line {number}")
        for number, line in enumerate(lines, 2)
        if line
    ]
