"""Names of recordings and speakers, which come from file names and become file names."""

import os
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.files import visible

MAX_NAME_BYTES = 240  # file systems allow 255, and a suffix is added


def composed(name: str) -> str:
    """macOS stores é in a file's name as two characters, while text files have it as one."""
    if name.isascii():
        return name
    try:
        name.encode()
    except UnicodeEncodeError:
        raise InputError(f"The name {name!a} is not UTF-8. Rename the file.") from None
    return unicodedata.normalize("NFC", name)


def file_name(name: str, source: object) -> str:
    """`name`, if a file of that name stays in its folder and shows there."""
    odd = not name or name.startswith(".") or any(mark in name for mark in "/\\\0\n")
    if odd or len(name.encode()) > MAX_NAME_BYTES:
        raise InputError(
            f"{source}: {name[:80]!r} is no file name. Use a short one without a slash or a "
            "leading dot."
        )
    return name


def as_stored(path: Path) -> Path:
    """Cameras and some file systems write the extension in capitals."""
    if os.path.lexists(path):
        return path
    capitals = path.parent / (path.stem + path.suffix.upper())
    return capitals if os.path.lexists(capitals) else path


def by_stem(files: Iterable[Path], *suffixes: str) -> dict[str, Path]:
    """Those with one of `suffixes`, in either case."""
    found: dict[str, Path] = {}
    for file in (file for file in files if file.suffix.lower() in suffixes):
        if (twin := found.setdefault(composed(file.stem), file)) != file:
            raise InputError(f"{twin} and {file.name} stand for the same thing. Keep only one.")
    return found


def entries(folder: Path) -> list[Path]:
    """Like `visible`, but a link to a folder that is gone would leave out a part in silence."""
    found = visible(folder)
    if gone := [one for one in found if not one.suffix and not one.exists()]:
        raise InputError(f"{some_of(gone)} links to nothing. Mount its disk, or remove the link.")
    return found


def subfolders(folder: Path) -> list[Path]:
    return [entry for entry in entries(folder) if entry.is_dir()]
