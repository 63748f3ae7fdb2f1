"""The names by which sections of the parameters refer to each other."""

from collections.abc import Collection, Iterable, Mapping
from typing import Annotated

from pydantic import Field

from manyvoices.core.errors import some_of

# A name is part of a path, a key and a command.
Name = Annotated[str, Field(pattern=r"^[A-Za-z0-9][\w-]*$")]

Reference = tuple[str, str, Collection[str]]  # a key, the name that it gives, the names allowed


def require_known(references: Iterable[Reference]) -> None:
    for key, name, allowed in references:
        if name not in allowed:
            raise ValueError(f"{key} is {name!r}, but must be one of: {some_of(allowed)}")


def ancestry(name: str, parents: Mapping[str, str | None]) -> list[str]:
    """`name` and all that it builds on, the earliest first."""
    line = [name]
    while parent := parents.get(line[-1]):
        if parent in line:
            raise ValueError(f"{' builds on '.join([*line, parent])}, which is a circle")
        line.append(parent)
    return line[::-1]
