"""Training's reports on its own progress, to whoever watches the stage.

Every training stage depends on this file, so it knows nothing of what becomes of the reports.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Protocol


class Listener(Protocol):
    def begin(self, name: str, key: str, settings: Mapping[str, Any]) -> None: ...

    def point(self, name: str, step: int, value: float) -> None: ...


_listeners: list[Listener] = []


@contextmanager
def reported_to(listener: Listener) -> Iterator[None]:
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


def begin(name: str, key: str, settings: Mapping[str, Any]) -> None:
    """Training of the model `name` starts, or goes on. `key` digests all that determines it."""
    for listener in _listeners:
        listener.begin(name, key, settings)


def point(name: str, step: int, value: float) -> None:
    """A point of the curve `name`, as the model's history will hold it."""
    for listener in _listeners:
        listener.point(name, step, value)
