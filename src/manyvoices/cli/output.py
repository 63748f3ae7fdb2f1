"""How commands print."""

import json
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from manyvoices.scoring.intervals import Estimate

AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value. Rates are fractions.")]


def print_json(value: object) -> None:
    print(json.dumps(value, indent=1, ensure_ascii=False))


def percent(found: "Estimate") -> str:
    if found.low is None or found.high is None:
        return f"{found.value:.1%}"
    return f"{found.value:.1%} [{100 * found.low:.1f}, {100 * found.high:.1f}]"


def print_table(rows: list[list[str]]) -> None:
    """Plain columns, never wrapped or cut, so that they can be pasted anywhere."""
    widths = [max(len(cell) for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        print(
            "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip()
        )
