"""Finds one model among files, folders and archives. Archives are read, and never unpacked."""

import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from fnmatch import fnmatch
from functools import partial
from pathlib import Path, PurePosixPath
from typing import TypeVar

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.files import LITTER, parse_json
from manyvoices.core.hub import fetch

T = TypeVar("T")
Listing = Mapping[PurePosixPath, Callable[[], bytes]]  # an archive is listed like a folder

# Where a folder has several of these, the first stands for its model.
WEIGHTS = ("*.safetensors.index.json", "*.safetensors", "*model*.bin", "*.ckpt", "*.pt", "*.pth")
# Repositories often hold a model in several forms, so these are downloaded one after another.
DOWNLOADS = (["*.nemo"], ["*.safetensors", "*.json"], ["*.zip"], [*WEIGHTS, "*.json"])
MAX_MEMBER_BYTES = 32 << 30  # the largest model that we import has 1.3 billion parameters


@dataclass(frozen=True)
class Source:
    """A file of weights, and the files beside it."""

    root: str  # as the parameters give it
    weights: PurePosixPath
    listing: Listing

    def __str__(self) -> str:
        return self.label(self.weights.name)

    def label(self, name: str) -> str:
        path = self.weights.parent / name
        return str(Path(self.root).parent / path if Path(self.root).is_file() else self.root / path)

    def has(self, name: str) -> bool:
        return self.weights.parent / name in self.listing

    def read(self, name: str) -> bytes:
        if not self.has(name):
            raise InputError(f"{self.label(name)} is missing. Give the whole checkpoint.")
        with _reading(self.label(name)):
            return self.listing[self.weights.parent / name]()

    def read_json(self, name: str, shape: type[T]) -> T:
        return parse_json(self.read(name).decode("utf-8-sig", "replace"), shape, self.label(name))


def locate(source: str, member: str | None) -> Source:
    """The only model in `source`, or the only one with `member` in its path."""
    seen: set[PurePosixPath] = set()
    for patterns in [["*"]] if Path(source).exists() else DOWNLOADS:
        listing = dict(_list(fetch(source, patterns), patterns))
        seen.update(_models(list(listing)))
        wanted = [p for p in listing if not member or f"/{PurePosixPath(member)}/" in f"/{p}/"]
        if len(found := _models(wanted)) > 1:
            raise InputError(
                f"{source} holds several models: {some_of(found)}. "
                "Set `member` to the folder or file of one."
            )
        if found:
            return Source(source, found[0], listing)
    if seen:
        raise InputError(
            f"{source} holds no model under {member}, only {some_of(sorted(seen))}. "
            "Set `member` to the folder or file of one."
        )
    raise InputError(
        f"{source} holds no weights. Give a .nemo or .zip archive, a .safetensors or PyTorch file, "
        "or a folder with one of these."
    )


def _models(paths: list[PurePosixPath]) -> list[PurePosixPath]:
    models: list[PurePosixPath] = []
    for pattern in WEIGHTS:
        taken = {model.parent for model in models}
        models += [p for p in paths if fnmatch(p.name.lower(), pattern) and p.parent not in taken]
    return sorted(models)


def _list(root: Path, patterns: list[str]) -> Iterator[tuple[PurePosixPath, Callable[[], bytes]]]:
    folder, files = (root.parent, [root]) if root.is_file() else (root, sorted(root.rglob("*")))
    for file in files:
        path = PurePosixPath(file.relative_to(folder).as_posix())
        if not file.is_file() or _is_litter(path) or not any(map(path.match, patterns)):
            continue
        if (suffix := file.suffix.lower()) not in (".zip", ".nemo"):
            yield path, file.read_bytes
            continue
        with _reading(file):
            members = dict(_zip_members(file) if suffix == ".zip" else _tar_members(file))
        for name, read in members.items():
            if not _is_litter(inner := PurePosixPath(name.lstrip("/"))):
                yield path / inner, read


def _is_litter(path: PurePosixPath) -> bool:
    """Also true of a member whose name climbs with `..`."""
    return any(part.startswith(LITTER) for part in path.parts)


def _zip_members(file: Path) -> Iterator[tuple[str, Callable[[], bytes]]]:
    def read(entry: zipfile.ZipInfo) -> bytes:
        _require_plausible(entry.file_size)
        with zipfile.ZipFile(file) as archive:
            return archive.read(entry)

    with zipfile.ZipFile(file) as archive:
        yield from ((e.filename, partial(read, e)) for e in archive.infolist() if not e.is_dir())


def _tar_members(file: Path) -> Iterator[tuple[str, Callable[[], bytes]]]:
    def read(entry: tarfile.TarInfo) -> bytes:
        _require_plausible(entry.size)
        with tarfile.open(file) as archive:
            stream = archive.extractfile(entry)
            assert stream  # only plain files are listed
            return stream.read()

    with tarfile.open(file) as archive:
        yield from ((entry.name, partial(read, entry)) for entry in archive if entry.isfile())


def _require_plausible(size: int) -> None:
    if size > MAX_MEMBER_BYTES:
        raise ValueError(f"it claims to hold {size >> 30} GiB")


@contextmanager
def _reading(what: object) -> Iterator[None]:
    # zipfile raises RuntimeError for a password or an unknown compression.
    damage = (tarfile.TarError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError)
    try:
        yield
    except (OSError, *damage) as error:
        cause = str(error).partition("\n")[0].rstrip(":")
        raise InputError(f"Cannot read {what} ({cause}). Download or copy it again.") from None
