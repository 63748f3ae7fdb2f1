"""`manyvoices compare`."""

from typing import Annotated

import typer

from manyvoices.cli.output import AsJson, print_json


def compare(
    track: Annotated[str | None, typer.Argument(help="By default, every track.")] = None,
    metric: Annotated[
        list[str] | None,
        typer.Option("--metric", "-m", help="Show this one, or `all`. It can be given again."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """The active profile's ablations, with 95% intervals and paired differences."""
    from manyvoices.api.project import compared
    from manyvoices.cli.compare_text import print_tables
    from manyvoices.stages.tables import records, showing

    found = showing(compared(track), metric) if metric else compared(track)
    if as_json:
        print_json(records(found))
    else:
        print_tables(found)
