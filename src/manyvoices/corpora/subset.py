"""A fixed part of a corpus for rehearsals, and the record of what it leaves out."""

import hashlib
import math
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from manyvoices.core.files import read_versioned, write_json
from manyvoices.core.varieties import variety_of

FORMAT = 1
FILE = "left-out.json"
FEWEST = 2  # an interval needs recordings to resample


@dataclass(frozen=True)
class LeftOut:
    format: int
    recordings: list[str]


def subset_of(ids: Sequence[str], share: float) -> set[str]:
    """The first of one order of all ids, so that a larger share holds every smaller one."""
    order = sorted(set(ids), key=lambda id_: hashlib.sha256(id_.encode()).digest())
    firsts = {variety_of(id_): id_ for id_ in reversed(order)}
    needed = {id_ for variety, id_ in firsts.items() if variety}
    order.sort(key=lambda id_: id_ not in needed)
    count = math.ceil(round(share * len(order), 9))  # 0.1 * 30 is just over 3
    return set(order[: max(count, FEWEST, len(needed))])


def write_left_out(folder: Path, ids: Collection[str]) -> None:
    """So that parameters which name these recordings stay valid for whoever reads `folder`."""
    if ids:
        write_json(folder / FILE, LeftOut(FORMAT, sorted(ids)))


def read_left_out(folder: Path) -> set[str]:
    if not (folder / FILE).is_file():
        return set()
    return set(read_versioned(folder / FILE, LeftOut, FORMAT).recordings)
