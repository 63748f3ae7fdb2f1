"""Work on each recording's media: on all cores, kept as it finishes, and never done twice."""

import hashlib
import logging
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import (
    FIRST_COMPLETED,
    BrokenExecutor,
    Executor,
    Future,
    ThreadPoolExecutor,
    wait,
)
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, Protocol, TypeVar

from manyvoices.core.errors import InputError
from manyvoices.core.kept import Failure, Kept, attempt, require_none, settle
from manyvoices.core.progress import cores, process_pool, progress
from manyvoices.core.types import Recording
from manyvoices.media.address import Address

log = logging.getLogger(__name__)

WORTH_PROCESSES = 600  # seconds of media; threads decode less before they have started
DIED = "its process died, most likely for lack of memory"


class Result(Protocol):
    def is_intact(self, folder: Path) -> bool:
        """Whether the files that it left in the kept `folder` are whole, as after a power cut
        they may not be."""


S = TypeVar("S")
R = TypeVar("R", bound=Result)


@dataclass(frozen=True, slots=True)
class Task(Generic[S]):
    id: str  # of its recording
    duration: float
    key: str  # the name under which its result is kept
    subject: S

    @classmethod
    def of(
        cls, recording: Recording, subject: S, files: Iterable[str], settings: object
    ) -> "Task[S]":
        """`subject`, `files` and `settings` must be all that determines the result."""
        facts = repr((subject, [_stamp(path) for path in files], settings))
        key = hashlib.sha256(facts.encode()).hexdigest()[:32]
        return cls(recording.id, recording.duration, key, subject)


def _stamp(path: str) -> tuple[int, int, int] | None:
    """A copy can keep a file's size and its time of writing, but not its time of change."""
    try:
        found = Address.of(path).file.stat()
    except OSError:
        return None  # the work will name it
    return found.st_size, found.st_mtime_ns, found.st_ctime_ns


def track_files(recording: Recording) -> list[str]:
    return [path for one in recording.tracks for path in (one.path, one.activity_path) if path]


@contextmanager
def kept_or_scratch(kept: Kept[R] | None, shape: type[R]) -> Iterator[Kept[R]]:
    """Outside a stage, work is kept only until the block ends."""
    if kept is not None:
        yield kept
        return
    with tempfile.TemporaryDirectory() as scratch:
        yield Kept(Path(scratch, "kept"), None, shape)


def run_tasks(
    kept: Kept[R],
    tasks: Sequence[Task[S]],
    work: Callable[[Task[S]], R],
    label: str,
    worth_processes: float = WORTH_PROCESSES,
) -> None:
    """Afterwards `kept` has each task's result under its key. Bad recordings are named in one
    error, once all others are done."""
    distinct = {task.key: task for task in tasks}
    left = [
        t for key, t in distinct.items() if not (key in kept and kept[key].is_intact(kept.folder))
    ]
    if done := len(distinct) - len(left):
        log.warning("%s: %d of %d are done already", label, done, len(distinct))
    is_brief = sum(task.duration for task in left) < worth_processes
    outcomes = _as_finished(ThreadPoolExecutor if is_brief else process_pool, work, left)
    failures = []
    for task, outcome in progress(outcomes, label, len(left)):
        failures += settle(kept, {task.key: outcome})
    try:
        require_none(sorted(failures, key=lambda failure: failure.text), len(tasks), label)
    except InputError as error:
        raise InputError(f"{error} Mend them, or list their ids under `exclude`.") from None


def _as_finished(
    kind: Callable[[int], Executor], work: Callable[[Task[S]], R], tasks: Sequence[Task[S]]
) -> Iterator[tuple[Task[S], R | Failure]]:
    """Each worker is a pool of its own, so that its death names one task and harms no other."""
    waiting = iter(tasks)
    running: dict[Future[R | Failure], tuple[Task[S], Executor]] = {}
    with ExitStack() as workers:

        def start_next(worker: Executor | None = None) -> None:
            if task := next(waiting, None):
                worker = worker or workers.enter_context(kind(1))
                running[worker.submit(attempt, work, task)] = task, worker

        for _ in range(cores()):
            start_next()
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                task, worker = running.pop(future)
                if isinstance(future.exception(), BrokenExecutor):
                    worker.shutdown()
                    start_next()
                    yield task, Failure.of(task, InputError(DIED))
                else:
                    outcome = future.result()
                    start_next(worker)
                    yield task, outcome
