"""What the functions of the API share."""

from os import PathLike
from typing import Any, Literal

from manyvoices.core.errors import InputError

PathArgument = str | PathLike[str]
Device = Literal["auto", "cpu", "cuda"]


class IncompleteError(InputError):
    """Some inputs failed. `done` is what the call returns, for the others."""

    def __init__(self, message: str, done: Any = None) -> None:
        super().__init__(message)
        self.done = done
