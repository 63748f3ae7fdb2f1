"""Reading a whole corpus: every bad recording is named at once, and can be excluded."""

import logging
import math
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.limits import MAX_SECONDS, MAX_SPEAKERS
from manyvoices.core.types import Recording
from manyvoices.formats.names import composed, file_name
from manyvoices.formats.times import fault_of

log = logging.getLogger(__name__)

P = ParamSpec("P")
T = TypeVar("T")
MOST_CAUSES = 20


@dataclass(frozen=True)
class Fault:
    id: str  # that the recording would have had
    cause: str


class UnreadableError(InputError):
    """Carries the recordings that were readable, so that the caller can go on without the rest."""

    def __init__(self, faults: list[Fault], readable: list[Any], way_out: str = "") -> None:
        causes = "".join(f"\n  {fault.id}: {fault.cause}" for fault in faults[:MOST_CAUSES])
        if rest := [fault.id for fault in faults[MOST_CAUSES:]]:
            causes += f"\n  Also: {', '.join(rest)}"
        total = len(faults) + len(readable)
        super().__init__(f"{len(faults)} of {total} recordings cannot be read.{way_out}{causes}")
        self.faults, self.readable = faults, readable


def attempt(name: str, read: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T | Fault:
    try:
        return read(*args, **kwargs)
    except InputError as error:
        return Fault(name, str(error))


def gathered(attempts: Iterable[T | Fault]) -> list[T]:
    recordings, faults = _parted(attempts)
    if faults:
        raise UnreadableError(faults, recordings)
    return recordings


def read_corpus(
    read: Callable[[Path], list[Recording]], path: Path, exclude: Collection[str] = ()
) -> list[Recording]:
    """What any reader finds at `path`, held to the limits, without the ids in `exclude`."""
    found: list[Recording | Fault]
    try:
        found = [*read(path)]
    except UnreadableError as error:
        found = [*error.readable, *error.faults]
    if not found:
        raise InputError(f"{path} holds no recording. Check the path.")
    excluded = set(map(composed, exclude))
    if unknown := sorted(excluded - {composed(one.id) for one in found}):
        raise InputError(
            f"exclude names {some_of(unknown)}, which {path} does not have. "
            f"Its ids look like {found[0].id}."
        )
    kept = [one for one in found if composed(one.id) not in excluded]
    if excluded:
        log.warning("%s: excluded %d of %d recordings", path, len(found) - len(kept), len(found))
    recordings, faults = _parted(_checked(kept, path))
    if faults:
        way_out = " Mend them, or list their ids under the dataset's `exclude`."
        raise UnreadableError(faults, recordings, way_out)
    return recordings


def within_limits(recording: Recording, source: object) -> Recording:
    require_within_limits(recording.id, recording.duration, len(recording.speakers), source)
    return recording


def require_within_limits(name: str, seconds: float, speakers: int, source: object) -> None:
    if not (seconds <= MAX_SECONDS and speakers <= MAX_SPEAKERS):  # NaN is not
        raise InputError(
            f"{source}: {name} has {seconds:.0f} s and {speakers} speakers; the limits are "
            f"{MAX_SECONDS} s and {MAX_SPEAKERS}. Give times in seconds, or split it."
        )


def _checked(found: list[Recording | Fault], path: Path) -> Iterator[Recording | Fault]:
    uses = Counter(one.id for one in found)
    for one in found:
        if isinstance(one, Fault):
            yield one
        elif uses[one.id] > 1:
            yield Fault(one.id, f"{path} has {uses[one.id]} recordings of this id. Rename one.")
        else:
            yield attempt(one.id, _sound, one, path)


def _sound(recording: Recording, path: Path) -> Recording:
    """What stages take for granted, and validation could no longer tell."""
    for part in recording.id.split("/"):
        file_name(part, f"An id of {path}")
    names = {speaker.name for speaker in recording.speakers}
    if len(names) < len(recording.speakers):
        raise InputError(f"{path} has two speakers of one name in it. Rename one.")
    for speaker in recording.speakers:
        if fault := fault_of(speaker.scored.start, speaker.scored.end):
            raise InputError(f"In {path}, the scored span of {speaker.name} {fault}")
    for cue in (*(recording.transcript or ()), *recording.words):
        if not math.isfinite(cue.start + cue.end):
            raise InputError(f"In {path}, {cue.text[:40]!r} {fault_of(cue.start, cue.end)}")
        if cue.speaker not in names:
            raise InputError(f"In {path}, {cue.speaker} has words but is no speaker. Add them.")
    if not all(math.isfinite(piece.start) for piece in recording.audio):
        raise InputError(f"In {path}, its sound starts at a time that is no number. Mend it.")
    return within_limits(recording, path)


def _parted(attempts: Iterable[T | Fault]) -> tuple[list[T], list[Fault]]:
    recordings: list[T] = []
    faults = []
    for one in attempts:
        if isinstance(one, Fault):
            faults.append(one)
        else:
            recordings.append(one)
    return recordings, faults
