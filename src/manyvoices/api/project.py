"""The daily acts on the project in the working directory."""

import logging
from pathlib import Path
from typing import TYPE_CHECKING, Any

from manyvoices.api.common import Device, PathArgument
from manyvoices.core.errors import InputError
from manyvoices.core.params import ParamsFile
from manyvoices.stages.tables import records, tables

if TYPE_CHECKING:
    from manyvoices.stages.promotion import Decision
    from manyvoices.stages.submission import Provenance
    from manyvoices.stages.tables import Table

log = logging.getLogger(__name__)


def compare(track: str | None = None) -> list[dict[str, Any]]:
    """A row for each ablation of the active profile, as `manyvoices compare --json` prints it."""
    return records(compared(track))


def compared(track: str | None) -> "list[Table]":
    params = ParamsFile()
    found = tables(params, track)
    if not any(table.rows or table.published for table in found):
        raise InputError(
            f"The profile {params.get('profile', str)} has no results yet. Run `dvc repro`."
        )
    for table in found:
        for note in table.notes:
            log.warning("%s: %s", table.track, note)
    return found


def promote(
    track: str,
    version: int | str | None = None,
    *,
    reason: str | None = None,
    device: Device = "auto",
) -> "Decision":
    """Make a version, alias or ablation the champion; by default the candidate. If the gate
    refuses, the InputError has the `decision`. A `reason` overrides a worse score."""
    from manyvoices.stages import promotion

    chosen = None if version is None else str(version)
    return promotion.promote(ParamsFile(), track, chosen, reason=reason, device=device)


def roll_back(track: str, *, reason: str | None = None, device: Device = "auto") -> "Decision":
    """Return to the champion before this one."""
    from manyvoices.stages import promotion

    return promotion.roll_back(ParamsFile(), track, reason=reason, device=device)


def submit(
    track: str,
    out: PathArgument,
    *,
    system: str = "manyvoices",
    reason: str | None = None,
    force: bool = False,
    device: Device = "auto",
) -> "Provenance":
    """Write the champion's answers on dev and eval in the challenge's format, validated."""
    from manyvoices.stages import submission

    return submission.submit(
        ParamsFile(), track, Path(out), system=system, reason=reason, force=force, device=device
    )
