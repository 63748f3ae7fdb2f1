"""This process's place among those that share a stage, as torchrun states it."""

import os
import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cache
from typing import Any, TypeVar

from manyvoices.core.errors import InputError

T = TypeVar("T")

LAUNCHER = "MANYVOICES_LAUNCHER"  # in the environment, it takes the place of compute.launcher
PASSED_ON = "SIGTERM,SIGINT,SIGHUP,SIGQUIT,SIGUSR1"  # by torchrun; its own list lacks the last
PATIENCE = timedelta(days=20)  # with a slow rank; a dead one closes its connections


@dataclass(frozen=True)
class Ranks:
    own: int = 0
    count: int = 1
    on_node: int = 1
    own_on_node: int = 0

    @classmethod
    def current(cls) -> "Ranks":
        if not is_launched():
            return cls()
        keys = ("RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE", "LOCAL_RANK")
        return cls(*(int(os.environ[key]) for key in keys))


def is_launched() -> bool:
    return "TORCHELASTIC_RUN_ID" in os.environ


def is_writer() -> bool:
    return Ranks.current().own == 0


def launcher_of(stated: Sequence[str]) -> Sequence[str]:
    try:
        return shlex.split(os.environ[LAUNCHER]) if LAUNCHER in os.environ else stated
    except ValueError as error:
        raise InputError(f"{LAUNCHER} is not a command ({error}). Mend or unset it.") from None


def relaunch(stated: Sequence[str]) -> None:
    """If there is a launcher, it replaces this process, and runs the command once for each rank."""
    if launcher := launcher_of(stated):
        os.environ.setdefault("PET_SIGNALS_TO_HANDLE", PASSED_ON)
        try:
            os.execvp(launcher[0], [*launcher, "-m", "manyvoices", *sys.argv[1:]])
        except FileNotFoundError:
            raise InputError(
                f"The launcher starts with {launcher[0]}, which is not on PATH. Mend "
                f"compute.launcher, or {LAUNCHER} if that is set."
            ) from None


def gathered(value: T) -> list[T]:
    """Each rank's value, once all have come this far."""
    ranks = Ranks.current()
    if ranks.count == 1:
        return [value]
    from torch import distributed

    values = [value] * ranks.count
    try:
        distributed.all_gather_object(values, value, host_group())
    except RuntimeError as error:
        raise InputError(
            f"Rank {ranks.own} lost touch with another, whose own error says why ({error}). "
            "Run again to go on from the work that was saved."
        ) from None
    return values


@cache
def host_group() -> Any:
    """All ranks, for values that should stay off the GPUs."""
    from torch import distributed

    if not distributed.is_initialized():
        distributed.init_process_group("gloo")
    return distributed.new_group(backend="gloo", timeout=PATIENCE)
