"""The audit of a split as it lies on disk."""

from pathlib import Path

from manyvoices.core.errors import InputError
from manyvoices.core.params import checked
from manyvoices.corpora import mcorec
from manyvoices.media.timeline import Media
from manyvoices.quality.audit.findings import Report, audit
from manyvoices.quality.audit.params import AuditParams, Sense
from manyvoices.quality.audit.signals import MOUTH_SIZE


def audit_split(split: Path, only: Sense | None = None) -> Report:
    """Finds transcripts that belong to someone else, in MCoRec's layout. Changes nothing."""
    params = checked({"senses": [only]} if only else {}, AuditParams, "the options")
    recordings = mcorec.read(split)
    if all(recording.transcript is None for recording in recordings):
        raise InputError(f"No recording of {split} has {mcorec.LABELS}/. Give a labelled split.")
    return audit(recordings, Media(MOUTH_SIZE), params)
