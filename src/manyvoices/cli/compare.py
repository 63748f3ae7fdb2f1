"""`manyvoices compare`."""

import logging
from typing import Annotated

import typer

from manyvoices.cli.output import AsJson, print_json

log = logging.getLogger(__name__)


def compare(
    track: Annotated[str | None, typer.Argument(help="By default, every track.")] = None,
    metric: Annotated[
        list[str] | None,
        typer.Option("--metric", "-m", help="Show this one, or `all`. It can be given again."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """The active profile's ablations, with 95% intervals and paired differences."""
    from manyvoices.cli.compare_text import print_tables
    from manyvoices.core.errors import InputError
    from manyvoices.core.params import ParamsFile
    from manyvoices.stages.tables import records, showing, tables

    params = ParamsFile()
    found = tables(params, track)
    if not any(table.rows or table.published for table in found):
        raise InputError(
            f"The profile {params.get('profile', str)} has no results yet. Run `dvc repro`."
        )
    if metric:
        found = showing(found, metric)
    for table in found:
        for note in table.notes:
            log.warning("%s: %s", table.track, note)
    if as_json:
        print_json(records(found))
    else:
        print_tables(found)
