"""What a stage notes as it runs, in a file that it only appends to. No stage waits for MLflow."""

import json
import os
import socket
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

import psutil

from manyvoices.core.files import check_format
from manyvoices.core.project import project_root
from manyvoices.tracking.store import FOLDER

FORMAT = 1
SYSTEM = "system/"  # starts the names of the machine's metrics
# Another machine's processes cannot be seen, so its stage counts as killed after this much silence.
SILENT_SECONDS = 600

Status = Literal["RUNNING", "FINISHED", "FAILED", "KILLED"]


class Point(NamedTuple):
    name: str
    step: int
    value: float
    time: int  # ms since 1970


class Process(NamedTuple):
    host: str
    pid: int
    born: float  # tells it from a later process with the same id

    @classmethod
    def current(cls) -> "Process":
        return cls(socket.gethostname(), os.getpid(), psutil.Process().create_time())


@dataclass
class Journal:
    """The file's lines laid over one another. Each is a JSON object with some of these fields."""

    path: Path
    size: int = 0
    format: int = FORMAT
    track: str = ""
    name: str = ""
    key: str = ""  # the digest of all that determines a training; empty for any other stage
    workspace: str = ""
    follows: str = ""  # the id of the unfinished attempt, with other settings, that came before
    params: dict[str, str] = field(default_factory=dict)
    tags: dict[str, str] = field(default_factory=dict)
    started: int = 0
    time: int = 0  # of the last line
    process: Process | None = None
    followed: bool = False  # whether it has lasted long enough to be shown while it runs
    status: Status = "RUNNING"
    error: str = ""
    traceback: str = ""
    phase: str = ""  # the digest of the phase that the training added to its model's history
    points: list[Point] = field(default_factory=list)

    @classmethod
    def read(cls, path: Path) -> "Journal":
        content = path.read_bytes()
        fields: dict[str, Any] = {}
        points: dict[tuple[str, int], Point] = {}
        for line in content.splitlines():
            with suppress(ValueError):  # cut off by a kill or a full disk
                entry = json.loads(line)
                for name, step, value in entry.pop("points", ()):
                    # A resumed training repeats the steps since its checkpoint.
                    points.setdefault((name, step), Point(name, step, value, entry["time"]))
                fields |= entry
        check_format(fields.get("format", FORMAT), FORMAT, path)
        process = Process(*fields.pop("process")) if "process" in fields else None
        journal = cls(path, len(content), process=process, points=list(points.values()), **fields)
        if journal.status == "RUNNING" and not journal._is_alive():
            # It may have ended in good order since the file was read.
            if path.stat().st_size != journal.size:
                return cls.read(path)
            journal.status = "KILLED"
        return journal

    @property
    def id(self) -> str:
        return self.path.stem

    def settle(self) -> None:
        """Note that the store needs nothing more from it, unless it grows."""
        _mark(self.path).write_text(str(self.size))

    def _is_alive(self) -> bool:
        if self.process is None:
            return False
        if self.process.host != socket.gethostname():
            return now() - self.time < SILENT_SECONDS * 1000
        try:
            found = psutil.Process(self.process.pid)
            same = abs(found.create_time() - self.process.born) < 30  # clocks get adjusted
            return bool(same and found.status() != psutil.STATUS_ZOMBIE)
        except psutil.Error:
            return False


def journal_folder() -> Path:
    return project_root() / FOLDER / "journals"


def journal_files(subject: str = "*") -> list[Path]:
    """Oldest first. A subject is a stage with its arguments."""
    return sorted(journal_folder().glob(f"*-{subject}.jsonl"))


def new_journal_file(subject: str) -> Path:
    return journal_folder() / f"{time.time_ns()}-{subject}.jsonl"


def is_settled(path: Path) -> bool:
    return _mark(path).exists() and _mark(path).read_text() == str(path.stat().st_size)


def append(path: Path, **fields: Any) -> None:
    """One write, so that threads need no lock. A stage goes on even if nothing can be noted."""
    line = "\n" + json.dumps({"time": now(), **fields})
    with suppress(OSError):
        if "format" in fields:
            path.parent.mkdir(parents=True, exist_ok=True)
        elif not path.exists():
            return  # deleted with the store
        with path.open("ab", buffering=0) as file:
            file.write(line.encode())


def now() -> int:
    return time.time_ns() // 1_000_000


def _mark(path: Path) -> Path:
    return path.with_suffix(".settled")
