"""What the functions of the API share."""

from collections.abc import Iterator
from contextlib import contextmanager
from os import PathLike
from typing import Any, Literal

from manyvoices.core.errors import InputError
from manyvoices.core.memory import is_out_of_memory

PathArgument = str | PathLike[str]
Device = Literal["auto", "cpu", "cuda"]


class IncompleteError(InputError):
    """Some inputs failed. `done` is what the call returns, for the others."""

    def __init__(self, message: str, done: Any = None) -> None:
        super().__init__(message)
        self.done = done


@contextmanager
def within_memory(recording: object = None) -> Iterator[None]:
    """Makes a lack of memory an InputError, about the `recording` or else about the model."""
    try:
        yield
    except Exception as error:
        if not is_out_of_memory(error):
            raise
        cause = (
            f"{recording} ran out of memory. Split it"
            if recording
            else "The model does not fit in memory. Give a smaller --model"
        )
        raise InputError(f"{cause}, or use a --device that has more.") from None
