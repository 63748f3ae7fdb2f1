"""One thing to ask a model, and what it means when that fails."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Generic, Protocol, TypeVar

from manyvoices.llm.adapter import Signature

T_co = TypeVar("T_co", covariant=True)


class Sound(Protocol):
    """Audio that is encoded only if a call has to be made."""

    @property
    def identity(self) -> str:
        """Changes whenever the audio does."""

    @property
    def seconds(self) -> float: ...

    def mp3(self) -> bytes: ...


@dataclass(frozen=True, slots=True)
class Call(Generic[T_co]):
    name: str  # of the item, for errors and traces
    signature: Signature
    inputs: Mapping[str, Any]  # JSON values
    read: Callable[[dict[str, Any]], T_co]  # takes the typed outputs; may raise InvalidReplyError
    sample: int = 0  # tells apart several replies to one prompt
    sound: Sound | None = None


@dataclass(frozen=True, slots=True)
class Failure:
    name: str
    cause: str
    answered: bool  # whether the endpoint worked, and the reply was at fault
