"""What the threads of one batch share: whose turn it is, and whether to go on at all."""

import threading
import time

HOPELESS_RUN = 20  # items that fail in a row, each after all its attempts


class Pacer:
    def __init__(self, requests_per_minute: float | None) -> None:
        self.stopped_by: str | None = None
        self._gap = 60 / requests_per_minute if requests_per_minute else 0.0
        self._next_turn = 0.0
        self._failures = 0
        self._stopped = threading.Event()
        self._lock = threading.Lock()

    def wait_turn(self, delay: float = 0.0) -> bool:
        """Wait at least `delay` seconds. False if the batch has been stopped."""
        while not self._stopped.wait(delay):
            with self._lock:
                now = time.monotonic()
                delay = self._next_turn - now
                if delay <= 0:
                    self._next_turn = now + self._gap
                    return True
        return False

    def pause(self, seconds: float) -> None:
        """Hold back every thread, since a server's limit is on all of them together."""
        with self._lock:
            self._next_turn = max(self._next_turn, time.monotonic() + seconds)

    def stop(self, cause: str) -> None:
        with self._lock:
            self.stopped_by = self.stopped_by or cause
        self._stopped.set()

    def note_success(self) -> None:
        self._failures = 0

    def note_failure(self, cause: str) -> None:
        with self._lock:
            self._failures += 1
        if self._failures >= HOPELESS_RUN:
            self.stop(f"{HOPELESS_RUN} items in a row failed, the last with: {cause}")
