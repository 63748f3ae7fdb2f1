"""Keeps the journal of the stage that runs in this process."""

import os
import subprocess
import threading
import time
import traceback
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from manyvoices.core.errors import InputError
from manyvoices.core.files import adapter
from manyvoices.core.project import project_root
from manyvoices.tracking import journals
from manyvoices.tracking.entries import flattened
from manyvoices.tracking.follower import start_follower
from manyvoices.tracking.journals import Journal, Process, append
from manyvoices.tracking.origin import origin_tags
from manyvoices.tracking.redaction import redacted

FOLLOW_SECONDS = 120  # a follower takes seconds to start, which a brief training does not repay
FIRST_SAMPLE_SECONDS, LONGEST_SAMPLE_SECONDS = 2, 120
FAILURE_SECONDS = 45  # how long a failed stage waits for its run to appear


@dataclass
class Watch:
    track: str
    stage: str  # with its arguments
    subject: str  # the same for every attempt at this stage
    tags: Mapping[str, str]
    key_variables: Sequence[str]
    suffix: str = ""  # of the run's name
    model: str | None = None  # once training has begun
    _path: Path | None = None
    _phase: str = ""
    _follower: "subprocess.Popen[bytes] | None" = None
    _sampler: threading.Thread | None = None
    _over: threading.Event = field(default_factory=threading.Event)

    def begin(self, name: str, key: str, settings: Mapping[str, Any]) -> None:
        """`settings` has one entry, under the name of the phase."""
        self.model, self._phase = name, next(iter(settings))
        path = self._open(name, key, settings)
        if path.exists():
            self._sampler = threading.Thread(
                target=self._sample, args=[Journal.read(path)], daemon=True
            )
            self._sampler.start()

    def point(self, name: str, step: int, value: float) -> None:
        if self._path:
            append(self._path, points=[(f"{self._phase}/{name}", step, value)])

    def finish(self, phase: str) -> None:
        """`phase` is empty for a model that no ablation's run will hold."""
        self._end(status="FINISHED", phase=phase)

    def interrupt(self) -> None:
        self._end(status="KILLED")

    def fail(self, error: Exception, settings: Mapping[str, Any]) -> None:
        """`settings` are for a stage that had not begun to train."""
        path = self._path or self._open(self.stage, "", settings)
        kind = "" if isinstance(error, InputError) else f"{type(error).__name__}: "
        self._end(
            status="FAILED",
            error=redacted(f"{kind}{error}", self.key_variables),
            traceback=redacted("".join(traceback.format_exception(error)), self.key_variables),
        )
        with suppress(OSError, subprocess.TimeoutExpired):
            if path.exists():
                (self._follower or start_follower(path)).wait(FAILURE_SECONDS)

    def _open(self, name: str, key: str, settings: Mapping[str, Any]) -> Path:
        """Go on with the journal of this very training, if it has one, or else start another."""
        workspace = os.path.relpath(Path.cwd(), project_root())
        earlier = [Journal.read(path) for path in journals.journal_files(self.subject)]
        for old in earlier:
            # DVC runs a stage once at a time in a workspace, so its earlier attempts are over.
            if old.status == "RUNNING" and old.workspace == workspace:
                append(old.path, status="KILLED", time=old.time)
                old.status = "KILLED"
        tags = {**self.tags, **origin_tags(), "stage": self.stage}
        attempt = {"workspace": workspace, "tags": tags, "process": Process.current()}
        for old in reversed(earlier):
            # DVC repeats a finished stage too, if it was killed before it noted the output.
            unrecorded = old.workspace == workspace and not journals.is_settled(old.path)
            if key and old.key == key and (old.status in ("FAILED", "KILLED") or unrecorded):
                append(old.path, status="RUNNING", **attempt)
                self._path = old.path
                return old.path

        last = max(earlier, key=lambda old: old.time, default=None)
        plain = adapter(Any).dump_python(settings, mode="json")
        self._path = journals.new_journal_file(self.subject)
        append(
            self._path,
            format=journals.FORMAT,
            track=self.track,
            name=name + self.suffix,
            key=key,
            follows=last.id if last and last.status in ("FAILED", "KILLED") else "",
            params={name: redacted(text, self.key_variables) for name, text in flattened(plain)},
            started=journals.now(),
            **attempt,
        )
        return self._path

    def _sample(self, journal: Journal) -> None:
        """A sample's step is the second since the training first began. They thin out with time."""
        from manyvoices.tracking.machine import Machine

        machine, start = Machine(), time.monotonic()
        # An earlier attempt's run may wrongly say RUNNING or KILLED until a follower mends it.
        delay = 0 if journal.points or journal.follows else FOLLOW_SECONDS
        over = False
        while not over:
            elapsed = time.monotonic() - start
            if elapsed >= delay and not self._follower:
                append(journal.path, followed=True)
                with suppress(OSError):
                    self._follower = start_follower(journal.path)
            pause = min(max(FIRST_SAMPLE_SECONDS, elapsed / 20), LONGEST_SAMPLE_SECONDS)
            over = self._over.wait(pause)
            step = (journals.now() - journal.started) // 1000
            append(journal.path, points=[(name, step, x) for name, x in machine.load().items()])

    def _end(self, **fields: Any) -> None:
        self._over.set()
        if self._sampler:
            self._sampler.join(FIRST_SAMPLE_SECONDS)
        if self._path:
            append(self._path, **fields)
        if self._follower and self._follower.stdin:
            self._follower.stdin.close()
