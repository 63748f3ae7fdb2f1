"""JSON that people and other programs write, in which a key may be there twice."""

import json
from collections import Counter
from pathlib import Path
from typing import Any, TypeVar

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.files import parse_json, read_text
from manyvoices.core.limits import MAX_LABEL_BYTES

T = TypeVar("T")


def distinct_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """For `object_pairs_hook`. Parsers would keep the last value in silence."""
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        uses = Counter(key for key, _ in pairs)
        twice = (repr(key) for key, count in uses.items() if count > 1)
        raise ValueError(f"the key {some_of(twice)} is there twice")
    return mapping


def read_foreign_json(path: Path, shape: type[T], limit: int = MAX_LABEL_BYTES) -> T:
    return parse_foreign_json(read_text(path, limit), shape, path)


def parse_foreign_json(text: str, shape: type[T], source: object) -> T:
    parsed = parse_json(text, shape, source)
    try:
        json.loads(text, object_pairs_hook=lambda pairs: distinct_keys(pairs) and None)
    except ValueError as error:
        raise InputError(f"{source}: {error}. Keep one.") from None
    return parsed
