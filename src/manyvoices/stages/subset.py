"""The parameter `subset`, which cuts any profile down to a share of its data and steps."""

import math
from collections.abc import Iterator
from copy import deepcopy
from pathlib import Path
from typing import Any

STEP_COUNTS = ("steps", "warmup_steps", "select_every")
LEAST_HOURS = 0.001  # of overlays


def cut_down(profile: dict[str, Any]) -> dict[str, Any]:
    """The parameters as the stages get them. A schedule in epochs shrinks with its data."""
    if not (share := profile.get("subset")):
        return profile
    profile = deepcopy(profile)
    mcorec = profile["mcorec"]
    cropped = Path(profile["out"], "mcorec/mouths")
    for source in _distinct(mcorec["crops"], mcorec["datasets"], profile["mlcslm"]["datasets"]):
        if not Path(source["path"]).is_relative_to(cropped):  # which is cut down already
            source["subset"] = share
    for schedule in _distinct(*(profile[t]["schedules"] for t in ("mcorec", "longform", "qa"))):
        schedule |= _scaled({key: schedule[key] for key in STEP_COUNTS if schedule.get(key)}, share)
    for part in _distinct(*(one["parts"] for one in mcorec["sets"].values())):
        if mixtures := part.get("mixtures"):
            part["mixtures"] = mixtures | {"counts": _scaled(mixtures["counts"], share)}
        if overlays := part.get("overlays"):
            part["overlays"] = overlays | {"hours": max(overlays["hours"] * share, LEAST_HOURS)}
    return profile


def _distinct(*sections: dict[str, dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """A YAML alias makes one entry appear under several names."""
    yield from {id(entry): entry for section in sections for entry in section.values()}.values()


def _scaled(counts: dict[Any, int], share: float) -> dict[Any, int]:
    return {key: math.ceil(round(count * share, 6)) for key, count in counts.items()}
