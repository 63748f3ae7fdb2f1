"""`manyvoices audit`."""

from dataclasses import asdict
from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from manyvoices.cli.output import AsJson, print_json, print_table
from manyvoices.core.errors import InputError


class Sense(StrEnum):
    scores = "scores"
    lips = "lips"


def audit(
    split_dir: Annotated[Path, typer.Argument(help="A labelled split in MCoRec's layout.")],
    only: Annotated[
        Sense | None, typer.Option(help="Use just the active-speaker scores, or just the lips.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Find transcripts that belong to someone else. Changes nothing."""
    from manyvoices.corpora import mcorec
    from manyvoices.media.timeline import Media
    from manyvoices.quality.audit import findings
    from manyvoices.quality.audit.params import AuditParams
    from manyvoices.quality.audit.signals import MOUTH_SIZE

    recordings = mcorec.read(split_dir)
    if all(recording.transcript is None for recording in recordings):
        raise InputError(
            f"No recording of {split_dir} has {mcorec.LABELS}/. Give a labelled split."
        )
    params = AuditParams.model_validate({"senses": [only.value]} if only else {})
    report = findings.audit(recordings, Media(MOUTH_SIZE), params)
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
