"""`manyvoices audit`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from manyvoices.cli.output import AsJson, print_json, print_table


def audit(
    split_dir: Annotated[Path, typer.Argument(help="A labelled split in MCoRec's layout.")],
    only: Annotated[
        Literal["scores", "lips"] | None,
        typer.Option(help="Use just the active-speaker scores, or just the lips."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Find transcripts that belong to someone else. Changes nothing."""
    from manyvoices.quality.audit.from_files import audit_split

    report = audit_split(split_dir, only)
    if as_json:
        print_json({"mismatched": report.mismatched} | asdict(report))
        return
    print(
        f"{split_dir.resolve().name}: {report.speakers} speakers, "
        f"{len(report.findings)} mismatched, {len(report.unchecked)} unchecked"
    )
    print_table(
        [[f.recording, f.speaker, f.action, f.reason] for f in report.findings]
        + [[u.recording, u.speaker, "unchecked", u.reason] for u in report.unchecked]
    )
