"""Looks for the transcript that a face should have had, in its recording and in the others."""

import math
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from manyvoices.core.limits import SLACK_SECONDS
from manyvoices.quality.audit.judge import Judge, Seat, stacked
from manyvoices.quality.audit.signals import Signal

SHORTLIST = 8
SHORTLIST_STEPS = 2000  # 400 s; one very long recording must not widen the table for all
BLOCK = 256  # faces compared at once


@dataclass(frozen=True)
class Claim:
    """A face clearly said the transcript that `holder` has."""

    holder: Seat
    evidence: float


def claims_at_home(judge: Judge) -> dict[Seat, Claim]:
    claims = {face: _claim(judge, face, found, 1) for face, found in judge.at_home.items()}
    return {face: claim for face, claim in claims.items() if claim}


def claims_anywhere(judge: Judge, suspects: Collection[Seat]) -> dict[Seat, Claim]:
    """The claims of `suspects`, and then of those whose transcripts they claim.

    Only transcripts in doubt are on offer, and one matrix product narrows those to a few for
    each face, so the costly comparison runs a fixed number of times for a suspect.
    """
    offered = [
        seat
        for seat, evidence in judge.own.items()
        if (seat in suspects or evidence < judge.params.repair_evidence)
        and not judge.says_little(seat)
    ]
    steps = min(max((len(seat.speech) for seat in offered), default=1), SHORTLIST_STEPS)
    speech = _unit_rows([seat.speech for seat in offered], steps)
    claims: dict[Seat, Claim] = {}
    waiting, asked = list(suspects), set(suspects)
    while waiting:
        faces, waiting = waiting[:BLOCK], waiting[BLOCK:]
        looks = np.zeros((len(faces), steps), np.float32)
        for sense, norm in judge.norms.items():
            signals = [face.signals.get(sense, face.speech[:0]) for face in faces]
            looks += norm.separation * _unit_rows(signals, steps)
        for face, likeness in zip(faces, looks @ speech.T, strict=True):
            likeliest = [offered[n] for n in np.argsort(-likeness, kind="stable")[:SHORTLIST]]
            found = judge.evidence(face, likeliest) | judge.at_home[face]
            if claim := _claim(judge, face, found, len(offered)):
                claims[face] = claim
                if claim.holder not in asked:
                    asked.add(claim.holder)
                    waiting.append(claim.holder)
    return claims


def exchanges(judge: Judge, claims: Mapping[Seat, Claim]) -> dict[Seat, Seat]:
    """Each face and the holder of its transcript, where an exchange leaves nobody without one."""
    wanted = Counter(claim.holder for claim in claims.values())
    source = {face: claim.holder for face, claim in claims.items() if wanted[claim.holder] == 1}
    for face, holder in list(source.items()):
        if holder not in claims and _takes_back(judge, holder, face):
            source[holder] = face
    return {face: source[face] for face in source if face in _followed(source, face)}


def _followed(source: Mapping[Seat, Seat], face: Seat) -> Iterator[Seat]:
    passed = set()
    while face in source and face not in passed:
        passed.add(face)
        face = source[face]
        yield face


def _claim(judge: Judge, face: Seat, found: Mapping[Seat, float], offers: int) -> Claim | None:
    holder, *others = sorted(found, key=found.__getitem__, reverse=True)
    # Among many strangers one fits by luck. And a listener's scores follow a loud neighbour, so
    # the transcript must also suit this face better than the one that has it.
    luck = math.log(len(judge.mates[face]) if holder.recording is face.recording else offers)
    alternative = max(luck, judge.own[holder], *(found[other] for other in others[:1]))
    clear = found[holder] - alternative >= judge.params.repair_evidence
    return Claim(holder, found[holder]) if clear and _has_room(face, holder) else None


def _takes_back(judge: Judge, face: Seat, holder: Seat) -> bool:
    """`face` is losing its transcript to `holder`, which leaves one obvious candidate for it.
    No luck is to be allowed for, and a silent face can take a transcript as silent as it is."""
    if judge.own[face] > -judge.params.mismatch_evidence or not _has_room(face, holder):
        return False
    evidence = judge.evidence(face, [holder])[holder]
    if judge.says_little(holder):
        return evidence >= 0 and not judge.uncued_seconds(face, holder)
    return evidence >= judge.params.repair_evidence


def _has_room(face: Seat, holder: Seat) -> bool:
    cues = holder.recording.said_by(holder.speaker.name)
    return all(cue.end <= face.recording.duration + SLACK_SECONDS for cue in cues)


def _unit_rows(signals: Sequence[Signal], steps: int) -> NDArray[np.float32]:
    """Rows of mean 0 and length 1, with zeros for what is unseen."""
    centred = [s if np.isnan(s).all() else s - np.nanmean(s) for s in signals]
    table = np.nan_to_num(stacked(centred, steps), copy=False)
    table /= np.linalg.norm(table, axis=1, keepdims=True) + np.float32(1e-6)
    return table
