"""Training examples for any backbone: whole recordings, or their pieces where they do not fit."""

import logging
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.random import Generator

from manyvoices.core.clock import SAMPLE_RATE, SAMPLES_PER_FRAME, frames_in, to_samples
from manyvoices.core.errors import InputError, some_of
from manyvoices.core.types import Recording
from manyvoices.core.varieties import spoken_in
from manyvoices.longform.backbone import Backbone, Clip
from manyvoices.longform.cropping import counted_from, crop_lead_in
from manyvoices.longform.model_params import ExampleParams
from manyvoices.longform.pieces import Piece, split_at_pauses
from manyvoices.media.timeline import Media

log = logging.getLogger(__name__)


@dataclass
class Fitting:
    """What it took to make the recordings fit, for the model's history."""

    recordings: int
    split: dict[str, int] = field(default_factory=dict)  # recording: pieces
    skipped: list[str] = field(default_factory=list)  # stretches without a pause
    seconds_left_out: float = 0  # those stretches, and the middle of long pauses


class Examples:
    """A `training.sampling.Source`. Its items do not depend on cropping or masking."""

    def __init__(
        self,
        recordings: Sequence[tuple[Recording, Media]],
        backbone: Backbone,
        params: ExampleParams,
        *,
        costs_in_seconds: bool,
    ) -> None:
        self.backbone, self.params = backbone, params
        self.budget = min(params.token_budget or backbone.context_tokens, backbone.context_tokens)
        self.fitting = Fitting(len(recordings))
        self.items = [
            (recording, media, piece)
            for recording, media in recordings
            for piece in self._pieces(recording)
        ]
        self._report()
        seconds = np.array([piece.seconds for _, _, piece in self.items])
        self.costs = seconds if costs_in_seconds else np.ones_like(seconds)

    def name(self, item: int) -> str:
        recording, _, piece = self.items[item]
        return _name(recording, piece)

    def collate(self, items: Sequence[tuple[int, Generator]]) -> Any:
        return self.backbone.collate([self.clip(item, rng) for item, rng in items])

    def clip(self, item: int, rng: Generator) -> Clip:
        recording, media, piece = self.items[item]
        frame, skip = divmod(piece.first, SAMPLES_PER_FRAME)
        samples = media.audio(recording, frame, frames_in(piece.stop))
        clip = Clip(
            samples[skip : skip + piece.stop - piece.first],
            counted_from(piece.first, piece.transcript),
            spoken_in(recording),
        )
        if self.params.mask:
            clip = mask_unlabelled(clip)
        return crop_lead_in(clip, rng) if self.params.crop else clip

    def _fits(self, piece: Piece) -> bool:
        if piece.seconds > self.backbone.window_seconds:
            return False
        transcript = counted_from(piece.first, piece.transcript)
        return self.backbone.tokens_of(piece.seconds, transcript) <= self.budget

    def _pieces(self, recording: Recording) -> list[Piece]:
        if recording.transcript is None:
            raise InputError(f"{recording.id} has no labels to train on. Exclude it.")
        samples = to_samples(recording.duration)
        pieces, too_long = split_at_pauses(recording.transcript, samples, self._fits)
        if left_out := samples - sum(piece.stop - piece.first for piece in pieces):
            self.fitting.seconds_left_out += left_out / SAMPLE_RATE
        if left_out or len(pieces) > 1:
            self.fitting.split[recording.id] = len(pieces)
        self.fitting.skipped += [_name(recording, stretch) for stretch in too_long]
        return pieces

    def _report(self) -> None:
        fitting = self.fitting
        limits = f"{self.backbone.window_seconds:g} s or {self.budget} tokens"
        if fitting.skipped:
            found = (
                f"Speech runs over {limits} without a pause in {len(fitting.skipped)} "
                f"places: {some_of(fitting.skipped)}."
            )
            if not self.params.skip_unsplittable:
                raise InputError(
                    f"{found} Split those labels, raise the model's token_budget, or set its "
                    "skip_unsplittable to train without them."
                )
            log.warning("%s They are skipped.", found)
        if fitting.split:
            log.warning(
                "%d of %d recordings are over %s, and are split at pauses into %d pieces, "
                "which leave out %.1f s of sound: %s",
                len(fitting.split),
                fitting.recordings,
                limits,
                sum(fitting.split.values()),
                fitting.seconds_left_out,
                some_of(fitting.split),
            )


def mask_unlabelled(clip: Clip) -> Clip:
    """Silence outside the segments, where real corpora have speech that nobody wrote down."""
    samples = np.zeros_like(clip.samples)
    for segment in clip.transcript:
        span = slice(to_samples(segment.start), to_samples(segment.end))
        samples[span] = clip.samples[span]
    return replace(clip, samples=samples)


def _name(recording: Recording, piece: Piece) -> str:
    return f"{recording.id} ({piece.first / SAMPLE_RATE:.2f}-{piece.stop / SAMPLE_RATE:.2f} s)"
