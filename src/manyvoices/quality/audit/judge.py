"""Weighs faces against transcripts, with all the senses that work in a split."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from manyvoices.core.types import Recording, Speaker
from manyvoices.media.timeline import Media
from manyvoices.quality.audit.evidence import Match, Norm, Values, match, upper_median
from manyvoices.quality.audit.params import AuditParams, Sense
from manyvoices.quality.audit.signals import (
    STEP_SECONDS,
    Signal,
    expected_speech,
    observe,
    steps_in,
)

MOSTLY_UNCUED = 0.8  # of what looks like talk
STRAY_MARGIN = 3  # times as much as the split's listeners usually seem to talk


@dataclass(frozen=True, eq=False)
class Seat:
    """A speaker of a recording: the face, and the transcript that the labels give it."""

    recording: Recording
    speaker: Speaker
    signals: dict[Sense, Signal]
    speech: Signal

    @property
    def key(self) -> tuple[str, str]:
        return self.recording.id, self.speaker.name

    def __str__(self) -> str:
        return " ".join(self.key)


def seats_of(recording: Recording, media: Media, senses: Sequence[Sense]) -> list[Seat]:
    return seated(recording, signals_of(recording, media, senses))


def signals_of(
    recording: Recording, media: Media, senses: Sequence[Sense]
) -> list[dict[Sense, Signal]]:
    """For each speaker. This is the part that reads media."""
    senses = () if recording.transcript is None else senses
    return [
        {sense: observe(sense, recording, speaker, media) for sense in senses}
        for speaker in recording.speakers
    ]


def seated(recording: Recording, signals: Sequence[dict[Sense, Signal]]) -> list[Seat]:
    steps = steps_in(recording)
    return [
        Seat(recording, speaker, own, expected_speech(recording.said_by(speaker.name), steps))
        for speaker, own in zip(recording.speakers, signals, strict=True)
    ]


def stacked(rows: Sequence[Signal], steps: int) -> NDArray[np.float32]:
    """(rows, steps), cut or padded with zeros."""
    table = np.zeros((len(rows), steps), np.float32)
    for line, row in zip(table, rows, strict=True):
        line[: len(row)] = row[:steps]
    return table


@dataclass(frozen=True)
class Talk:
    """What talking looks like to one sense."""

    level: float  # above it, a step counts as talk
    stray: float  # the usual share of such steps outside a person's cues


class Judge:
    def __init__(self, recordings: Sequence[Sequence[Seat]], params: AuditParams) -> None:
        self.params = params
        self.mates = {seat: mates for mates in recordings for seat in mates}  # itself included
        self.matches = {seat: self._match(seat, mates) for seat, mates in self.mates.items()}
        self.norms: dict[Sense, Norm] = {
            sense: norm
            for sense in params.senses
            if (norm := Norm.of([m[sense] for m in self.matches.values() if sense in m]))
        }
        # For each face, the evidence for each transcript of its recording.
        self.at_home = {
            seat: dict(zip(mates, self._weigh(self.matches[seat], mates).tolist(), strict=True))
            for seat, mates in self.mates.items()
        }
        self.own: dict[Seat, float] = {seat: found[seat] for seat, found in self.at_home.items()}
        self.talk = {sense: talk for sense in self.norms if (talk := self._talk(sense))}

    def evidence(self, face: Seat, holders: Sequence[Seat]) -> dict[Seat, float]:
        """For the transcript of each of `holders`, that it is `face`'s."""
        found = self._weigh(self._match(face, holders), holders)
        return dict(zip(holders, found.tolist(), strict=True))

    def fits(self, seat: Seat) -> dict[Sense, tuple[float, float]]:
        """The correlation with its own cues and the expected one, by each sense that can tell."""
        n = self.mates[seat].index(seat)
        return {
            sense: (float(m.fit[n]), float(self.norms[sense].expected(m.share, m.variance)[n]))
            for sense, m in self.matches[seat].items()
            if sense in self.norms and m.testable[n]
        }

    def seen_seconds(self, seat: Seat) -> float:
        signals = (signal for sense, signal in seat.signals.items() if sense in self.norms)
        return max((int((~np.isnan(s)).sum()) for s in signals), default=0) * STEP_SECONDS

    def says_little(self, seat: Seat) -> bool:
        return float(seat.speech.sum()) * STEP_SECONDS < self.params.min_speech_seconds

    def uncued_seconds(self, face: Seat, holder: Seat) -> float:
        """How long `face` talks outside `holder`'s cues, by the sense that says least; 0 unless
        that is far more than a listener's laughs. A correlation is blind to missing words."""
        cued = stacked([holder.speech], len(face.speech))[0] > 0
        found = []
        for sense, talk in self.talk.items():
            signal = face.signals.get(sense)
            if signal is None or np.isnan(signal).all():
                continue
            talking = signal > talk.level
            uncued = int((talking & ~cued).sum())
            limit = max(self.params.max_uncued_share, STRAY_MARGIN * talk.stray)
            least = max(
                limit * (~np.isnan(signal)).sum(),
                MOSTLY_UNCUED * talking.sum(),
                2 * self.params.min_speech_seconds / STEP_SECONDS,
            )
            found.append(uncued * STEP_SECONDS if uncued >= least else 0.0)
        return min(found, default=0.0)

    def _match(self, face: Seat, holders: Sequence[Seat]) -> dict[Sense, Match]:
        speech = stacked([holder.speech for holder in holders], len(face.speech))
        return {
            sense: match(signal, speech, self.params.min_speech_seconds)
            for sense, signal in face.signals.items()
        }

    def _weigh(self, matches: dict[Sense, Match], holders: Sequence[Seat]) -> Values:
        total = np.zeros(len(holders))
        for sense, found in matches.items():
            if sense in self.norms:
                total += self.norms[sense].evidence(found)
        return total

    def _talk(self, sense: Sense) -> Talk | None:
        """Learnt from the faces whose labels look right."""
        samples = []
        for seat in (seat for seat, evidence in self.own.items() if evidence > 0):
            signal = seat.signals[sense]
            seen = ~np.isnan(signal)
            talking, quiet = signal[seen & (seat.speech > 0.5)], signal[seen & (seat.speech == 0)]
            if len(talking) and len(quiet):
                samples.append((float(talking.mean() + quiet.mean()) / 2, quiet))
        if not samples:
            return None
        level = upper_median([middle for middle, _ in samples])
        return Talk(level, upper_median([float((quiet > level).mean()) for _, quiet in samples]))
