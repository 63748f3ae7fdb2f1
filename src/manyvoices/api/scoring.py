"""Scores and the label audit. Each imports only what it uses, and none imports torch."""

from pathlib import Path
from typing import TYPE_CHECKING, Literal

from manyvoices.api.common import PathArgument
from manyvoices.scoring import from_files
from manyvoices.scoring.normalisers import DEFAULT

if TYPE_CHECKING:
    from manyvoices.quality.audit.findings import Report
    from manyvoices.scoring import qa, tcpmer


def score_mcorec(reference: PathArgument, hypothesis: PathArgument) -> from_files.McorecScores:
    """WER, conversation F1 and joint error of a folder or zip of answers, on a labelled split."""
    return from_files.score_mcorec(Path(reference), Path(hypothesis))


def score_tcpmer(
    reference: PathArgument, hypothesis: PathArgument, normalizer: str = DEFAULT
) -> "tcpmer.Scores":
    """tcpMER and DER of STM or SegLST, on an MLC-SLM folder, Lhotse manifests, SegLST or STM."""
    return from_files.score_tcpmer(Path(reference), Path(hypothesis), normalizer)


def score_qa(reference: PathArgument, hypothesis: PathArgument) -> "qa.Scores":
    """Accuracy of `recording question letter` lines, on questions with their answers."""
    return from_files.score_qa(Path(reference), Path(hypothesis))


def audit(split: PathArgument, only: Literal["scores", "lips"] | None = None) -> "Report":
    """The transcripts of a split in MCoRec's layout that belong to someone else."""
    from manyvoices.quality.audit.from_files import audit_split

    return audit_split(Path(split), only)
