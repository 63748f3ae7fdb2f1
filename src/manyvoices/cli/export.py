"""`manyvoices export`."""

from pathlib import Path
from typing import Annotated

import typer

import manyvoices


def export(
    source: Annotated[Path, typer.Argument(help="A prepared dataset, or a split of a corpus.")],
    out: Annotated[Path, typer.Option("--out", "-o", help="A new folder.")],
    reader: Annotated[
        str | None,
        typer.Option(help="Such as mcorec, lrs3 or ami. Default: mlcslm, lhotse or seglst."),
    ] = None,
) -> None:
    """Write a corpus as Lhotse manifests."""
    done = manyvoices.export(source, out, reader)
    print(f"Wrote {done.recordings} recordings and {done.supervisions} supervisions to {out}")
