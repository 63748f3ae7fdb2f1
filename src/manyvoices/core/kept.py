"""Work on many recordings that outlasts a crash, a full disk and its bad recordings."""

import logging
import os
import time
import uuid
import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from manyvoices.core.errors import InputError, is_disk_full, some_of
from manyvoices.core.files import adapter, digest_of
from manyvoices.core.memory import is_out_of_memory
from manyvoices.core.unfinished import release, state_folder

log = logging.getLogger(__name__)

FORMAT = 1  # part of the key, so that another format's work is done again
SYNC_SECONDS = 5  # the most that a power cut loses; a killed process loses nothing


class Item(Protocol):
    """Such as a `Recording`."""

    @property
    def id(self) -> str: ...

    @property
    def duration(self) -> float: ...


T = TypeVar("T", bound=Item)
R = TypeVar("R")


class Kept(Generic[R]):
    """Results by name, in a folder under `root` that is named after `key`: all that determines
    them. `shape` is a result's type, which pydantic must be able to store as JSON. `made_from`
    gives, for a name, a digest of what determines that result alone; a change drops only that.

    Each process appends to a log of its own, so processes and nodes need no lock. A line is a
    checksum, a list of names, and their results. Only the names are held in memory.
    """

    def __init__(
        self, root: Path, key: object, shape: type[R], made_from: Callable[[str], str] | None = None
    ) -> None:
        self._entry: Callable[[str], str] = (
            cache(lambda name: f"{name} {made_from(name)}") if made_from else str
        )
        self.folder = state_folder(root, digest_of([FORMAT, key]))  # work may add its own files
        self._results = adapter(list[shape])  # type: ignore[valid-type]
        self._log = self.folder / f"{uuid.uuid4().hex}.log"
        self._synced = time.monotonic()
        self._places: dict[str, tuple[Path, int, int]] = {}  # log, offset, place in the line
        for file in sorted(self.folder.glob("*.log")):
            self._index(file)

    def __contains__(self, name: str) -> bool:
        return bool(self._places) and self._entry(name) in self._places  # a digest takes time

    def __getitem__(self, name: str) -> R:
        file, offset, place = self._places[self._entry(name)]
        with file.open("rb") as lines:
            lines.seek(offset)
            results: list[R] = self._results.validate_json(lines.readline().split(b"\t")[2])
        return results[place]

    def add(self, results: Mapping[str, R]) -> None:
        """Keeps all of them or none."""
        entries = list(map(self._entry, results))
        names = adapter(list[str]).dump_json(entries)
        body = b"%s\t%s\n" % (names, self._results.dump_json(list(results.values())))
        with self._log.open("ab") as lines:
            offset = lines.tell()
            lines.write(b"%08x\t%s" % (zlib.crc32(body), body))
            if time.monotonic() - self._synced > SYNC_SECONDS:
                lines.flush()
                os.fsync(lines.fileno())
                self._synced = time.monotonic()
        self._places |= {name: (self._log, offset, place) for place, name in enumerate(entries)}

    def release(self) -> None:
        """Call once the output is written."""
        release(self.folder)

    def _index(self, file: Path) -> None:
        offset = 0
        with file.open("rb") as lines:
            for line in lines:
                checksum, _, body = line.partition(b"\t")
                if body and checksum == b"%08x" % zlib.crc32(body):  # or else it was cut short
                    names = adapter(list[str]).validate_json(body.partition(b"\t")[0])
                    self._places |= {name: (file, offset, n) for n, name in enumerate(names)}
                offset += len(line)


@dataclass(frozen=True)
class Failure:
    """A bad or oversized item, in a form that can pass between processes."""

    text: str

    @classmethod
    def of(cls, item: Item, error: Exception) -> "Failure":
        """A full disk is no fault of the item's, and is raised again."""
        if is_disk_full(error):
            raise error
        if is_out_of_memory(error):
            cause = "out of memory; free some, or use a larger device"
        elif isinstance(error, InputError | OSError):
            cause = str(error).rstrip(".")
        else:
            cause = f"{type(error).__name__}: {error}"
            log.error("%s failed", item.id, exc_info=error)
        return cls(f"{item.id} ({item.duration:.0f} s): {cause}")


def attempt(work: Callable[[T], R], item: T) -> R | Failure:
    try:
        return work(item)
    except Exception as error:
        return Failure.of(item, error)


def waiting(kept: Kept[R], items: Sequence[T], label: str) -> list[T]:
    left = [item for item in items if item.id not in kept]
    if len(left) < len(items):
        log.warning("%s: %d of %d are done already", label, len(items) - len(left), len(items))
    return left


def settle(kept: Kept[R], outcomes: Mapping[str, R | Failure]) -> list[Failure]:
    """Keep the results, and report and return the failures."""
    if results := {name: one for name, one in outcomes.items() if not isinstance(one, Failure)}:
        kept.add(results)
    failures = [one for one in outcomes.values() if isinstance(one, Failure)]
    for failure in failures:
        log.error("%s", failure.text)
    return failures


def require_none(failures: Sequence[Failure], total: int, label: str) -> None:
    if failures:
        named = some_of(f"\n  {failure.text}" for failure in failures)
        raise InputError(
            f"{label} failed for {len(failures)} of {total}:{named}\n"
            "The rest are kept, so the next run tries only what is left."
        )
