"""Audits a split: who has someone else's transcript, what to do about it, and why."""

import logging
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Literal

from manyvoices.core.errors import some_of
from manyvoices.core.progress import in_threads
from manyvoices.core.types import Recording
from manyvoices.media.timeline import Media
from manyvoices.quality.audit.judge import Judge, Seat, seats_of
from manyvoices.quality.audit.owners import Claim, claims_anywhere, claims_at_home, exchanges
from manyvoices.quality.audit.params import AuditParams, Sense

log = logging.getLogger(__name__)

Who = tuple[str, str]  # recording, speaker
SENSE_NAMES = {"scores": "active-speaker scores", "lips": "lip motion"}


@dataclass(frozen=True)
class Finding:
    recording: str
    speaker: str
    action: Literal["repair", "drop"]
    source: Who | None  # for a repair, whose label file has this speaker's words
    evidence: float  # for the transcript as it was labelled; below 0 is against it
    reason: str


@dataclass(frozen=True)
class Unchecked:
    recording: str
    speaker: str
    reason: str


@dataclass(frozen=True)
class Report:
    speakers: int
    senses: list[Sense]  # those that follow speech in this split
    findings: list[Finding]
    unchecked: list[Unchecked]  # kept, though nothing vouches for them

    @property
    def mismatched(self) -> list[Who]:
        return [(finding.recording, finding.speaker) for finding in self.findings]


def audit(
    recordings: Sequence[Recording],
    media: Media,
    params: AuditParams,
    known_bad: Collection[Who] = (),
) -> Report:
    seats = in_threads(lambda r: seats_of(r, media, params.senses), recordings, "Auditing labels")
    return report_on(Judge(list(seats), params), known_bad)


def report_on(judge: Judge, known_bad: Collection[Who] = ()) -> Report:
    if idle := [SENSE_NAMES[sense] for sense in judge.params.senses if sense not in judge.norms]:
        log.warning("the audit does without %s: absent, or unrelated to most cues", some_of(idle))
    at_home = claims_at_home(judge)
    reasons = {seat: _doubts(judge, seat, seat.key in known_bad) for seat in judge.own}
    suspects = {seat: None for seat in judge.own if reasons[seat] or seat in at_home}
    claims = claims_anywhere(judge, suspects)
    sources = exchanges(judge, claims)
    upheld = {f: c for f, c in (at_home | claims).items() if f in suspects or f in sources}
    for face, claim in upheld.items():
        reasons[face].append(_fits_better(claim))
    for face, claim in upheld.items():
        if claim.holder in sources or judge.own[claim.holder] <= 0:
            reasons[claim.holder].append(f"its transcript fits the face of {face}")

    findings, unchecked = [], []
    for seat, why in reasons.items():
        evidence, reason = round(judge.own[seat], 1), "; ".join(why)
        if seat in sources:
            findings.append(Finding(*seat.key, "repair", sources[seat].key, evidence, reason))
        elif why:
            findings.append(Finding(*seat.key, "drop", None, evidence, reason))
        elif gap := _why_unchecked(judge, seat):
            unchecked.append(Unchecked(*seat.key, gap))
    return Report(len(reasons), list(judge.norms), findings, unchecked)


def _doubts(judge: Judge, seat: Seat, listed: bool) -> list[str]:
    doubts = ["listed as known to be bad"] if listed else []
    if judge.own[seat] <= -judge.params.mismatch_evidence:
        fits = " and ".join(
            f"{fit:.2f} with {SENSE_NAMES[sense]} (expected {expected:.2f})"
            for sense, (fit, expected) in judge.fits(seat).items()
        )
        doubts.append(f"its cues correlate {fits}")
    elif judge.own[seat] < judge.params.mismatch_evidence and (
        seconds := judge.uncued_seconds(seat, seat)
    ):
        doubts.append(f"the face talks for {seconds:.0f} s without a cue")
    return doubts


def _fits_better(claim: Claim) -> str:
    return f"the face fits the transcript of {claim.holder} (evidence {claim.evidence:.0f})"


def _why_unchecked(judge: Judge, seat: Seat) -> str | None:
    if seat.recording.transcript is None:
        return "no labels"
    if judge.seen_seconds(seat) < 2 * judge.params.min_speech_seconds:
        return "too little usable video or scores"
    if not judge.fits(seat):
        return "too little speech or silence while the face is in view"
    if judge.own[seat] < judge.params.mismatch_evidence:
        return "the evidence is inconclusive"
    return None
