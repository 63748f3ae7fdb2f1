"""The promotions of a track, as git keeps them. They name versions by content, since each store
numbers its versions anew."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field

from manyvoices.core.files import digest_of, read_versioned, write_json

FORMAT = 1
FOLDER = Path("champions")

Digest = Annotated[str, Field(pattern="^[0-9a-f]{32}$")]  # part of paths and queries


@dataclass(frozen=True)
class Promotion:
    action: Literal["promote", "rollback"]
    content: Digest  # of the version that is champion from here on
    files: Digest  # of its kept folder
    tags: dict[str, str]  # its ablation, profile, commit and data
    metric: str
    value: float | None
    time: str
    reason: str | None = None
    overridden: list[str] = field(default_factory=list)  # the gate's objections

    @property
    def id(self) -> str:
        return digest_of([self.action, self.content, self.time])


@dataclass(frozen=True)
class _Stored:
    format: int
    promotions: list[Promotion]


def promotions_file(track: str) -> Path:
    return FOLDER / f"{track}.json"


def kept_folder(track: str, files: str) -> Path:
    """A promoted model with its result, named for their digest. DVC tracks it."""
    return FOLDER / f"{track}-{files[:12]}"


def read_promotions(track: str) -> list[Promotion]:
    file = promotions_file(track)
    return read_versioned(file, _Stored, FORMAT).promotions if file.exists() else []


def append_promotion(track: str, promotion: Promotion) -> None:
    write_json(promotions_file(track), _Stored(FORMAT, [*read_promotions(track), promotion]))


def reigns(promotions: list[Promotion]) -> list[Promotion]:
    """The champion last, after those that rolling back would return to in turn."""
    stack: list[Promotion] = []
    for one in promotions:
        if one.action == "rollback":
            while stack and stack.pop().content != one.content:
                pass
        elif stack and stack[-1].content == one.content:
            stack.pop()
        stack.append(one)
    return stack
