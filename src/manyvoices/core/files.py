"""Reading with errors that name the file, and writing that appears whole or not at all."""

import errno
import functools
import hashlib
import json
import os
import re
import shutil
import tempfile
import unicodedata
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter, ValidationError

from manyvoices.core.errors import InputError, is_disk_full, some_of
from manyvoices.core.limits import MAX_TEXT_BYTES

T = TypeVar("T")
LITTER = (".", "__MACOSX", "@eaDir", "$RECYCLE.BIN", "~$")  # how the names of such files start


def read_text(path: Path, limit: int = MAX_TEXT_BYTES) -> str:
    """`limit` is in bytes."""
    with reading(path):
        if (size := path.stat().st_size) > limit:
            raise InputError(
                f"{path} has {size >> 20} MiB; the limit is {limit >> 20} MiB. "
                "Check that it is the right file, or split it."
            )
        text = path.read_text(encoding="utf-8-sig")
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text (it has zero bytes). Save it as UTF-8.")
    return text


def read_lines(path: Path) -> Iterator[tuple[int, str]]:
    """Each line that is not blank, with its number, without holding the file."""
    with reading(path), path.open(encoding="utf-8-sig") as file:
        yield from ((number, line) for number, line in enumerate(file, 1) if not line.isspace())


@contextmanager
def reading(path: Path) -> Iterator[None]:
    try:
        yield
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text ({error.reason}). Save it as UTF-8.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from None


adapter: Callable[[Any], TypeAdapter[Any]] = functools.cache(TypeAdapter)


def describe(error: ValidationError, prefix: str = "") -> str:
    """Each fault as `dotted.key: cause`."""
    faults = []
    for fault in error.errors():
        key = ".".join(str(part) for part in (prefix, *fault["loc"]) if part != "")
        unknown = fault["type"] in ("extra_forbidden", "unexpected_keyword_argument")
        cause = "unknown key" if unknown else fault["msg"].removeprefix("Value error, ")
        faults.append(f"{key}: {cause}" if key else cause)
    return some_of(faults)


def parse_json(text: str, shape: type[T], source: object) -> T:
    try:
        parsed: T = adapter(shape).validate_json(text)
    except ValidationError as error:
        raise InputError(f"{source}: {describe(error)}. Mend or restore the file.") from None
    return parsed


def read_json(path: Path, shape: type[T]) -> T:
    return parse_json(read_text(path), shape, path)


def write_json(path: Path, value: object) -> None:
    plain = adapter(Any).dump_python(value, mode="json")
    write_text(path, json.dumps(plain, indent=1, ensure_ascii=False) + "\n")


def write_text(path: Path, text: str) -> None:
    with whole(path) as draft:
        draft.write_text(text, encoding="utf-8")


@contextmanager
def whole(path: Path) -> Iterator[Path]:
    """Yield a path to write a file or folder at; it replaces `path` only if the block succeeds."""
    path.parent.mkdir(parents=True, exist_ok=True)
    try:
        with tempfile.TemporaryDirectory(prefix=_draft_prefix(path), dir=path.parent) as scratch:
            draft = Path(scratch, path.name)
            yield draft
            if draft.is_dir() and path.is_dir():
                path.replace(draft.with_name(f"_{path.name}"))  # deleting could stop halfway
            draft.replace(path)
    except Exception as error:
        if is_disk_full(error):
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path)) from error
        raise


@contextmanager
def whole_folder(path: Path) -> Iterator[Path]:
    clear_drafts(path)
    with whole(path) as draft:
        draft.mkdir()
        yield draft


def clear_drafts(path: Path) -> None:
    """Remove what killed writers of `path` left. Only for a path with one writer at a time."""
    for scratch in path.parent.glob(f"{_draft_prefix(path)}*"):
        shutil.rmtree(scratch, ignore_errors=True)


def _draft_prefix(path: Path) -> str:
    return f".partial-{zlib.crc32(os.fsencode(path.name)):08x}-"


def check_format(found: int, known: int, source: object) -> None:
    if found != known:
        raise InputError(
            f"{source} has format {found}, and this release reads format {known}. "
            "Upgrade manyvoices."
        )


@dataclass(frozen=True)
class Header:
    format: int


def read_versioned(path: Path, shape: type[T], known: int) -> T:
    """The format is checked first, since a later one need not fit `shape`."""
    text = read_text(path)
    check_format(parse_json(text, Header, path).format, known, path)
    return parse_json(text, shape, path)


def natural_order(name: str) -> list[str | int]:
    """A sort key that puts `spk_2` before `spk_10`."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", name))]


def visible(folder: Path) -> list[Path]:
    """The entries of `folder` in natural order, without hidden files and archivers' litter."""
    if not folder.is_dir():
        raise InputError(f"{folder} is not a folder. Check the path.")
    with reading(folder):
        entries = [entry for entry in folder.iterdir() if not entry.name.startswith(LITTER)]
    return sorted(entries, key=lambda entry: natural_order(entry.name))


def inside(folder: Path, relative: str, source: Path) -> Path:
    """Resolve a path that `source` gives relative to `folder`, and may not lead out of it."""
    cleaned = Path(os.path.normpath(relative.replace("\\", "/")))
    if cleaned.is_absolute() or ".." in cleaned.parts or "\0" in relative:
        raise InputError(f"{source} names {relative}, outside {folder}. Use a path inside it.")
    if relative.isascii():
        return folder / cleaned
    # macOS stores an accented letter in a file's name as two characters.
    forms = (unicodedata.normalize(form, str(cleaned)) for form in ("NFC", "NFD"))
    spellings = [folder / name for name in (str(cleaned), *forms)]
    return next(filter(os.path.exists, spellings), spellings[0])


def digest_of_files(*paths: Path) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:32]


def digest_of(value: object) -> str:
    plain = adapter(Any).dump_python(value, mode="json")
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()[:32]
