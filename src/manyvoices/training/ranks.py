"""This process's place among those that train together, as torchrun states it."""

import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass

from manyvoices.core.errors import InputError


@dataclass(frozen=True)
class Ranks:
    own: int = 0
    count: int = 1
    on_node: int = 1

    @classmethod
    def current(cls) -> "Ranks":
        if not is_launched():
            return cls()
        return cls(*(int(os.environ[key]) for key in ("RANK", "WORLD_SIZE", "LOCAL_WORLD_SIZE")))


def is_launched() -> bool:
    return "TORCHELASTIC_RUN_ID" in os.environ


def relaunch(launcher: Sequence[str]) -> None:
    """Replace this process with `launcher`, which runs the same command once for each rank."""
    try:
        os.execvp(launcher[0], [*launcher, "-m", "manyvoices", *sys.argv[1:]])
    except FileNotFoundError:
        raise InputError(f"compute.launcher starts with {launcher[0]}, not on PATH.") from None
