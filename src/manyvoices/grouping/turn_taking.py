"""Evidence from timing alone that two people are in one conversation.

Each speaker becomes a few signals: holding the floor, starting, stopping. Most features are the
covariance of one's signal with the other's, in units of its deviation over every shift of the two
against each other. So they say how far the timing is from chance, whatever the speakers' pace.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from manyvoices.core.types import Segment
from manyvoices.grouping.talk import content_words, joined

RATE = 10  # frames a second
PAUSE_SECONDS = 0.5  # shorter ones are bridged, so that words and cues give the same signals
FLOOR_WORDS = 3  # a stretch with fewer, besides back-channels, is a reaction and not a turn
MARGIN_SECONDS = 30  # keeps the smoothing from wrapping round

Matrix = NDArray[np.floating]
Spectra = NDArray[np.complexfloating]  # (speakers, frequencies)


def turn_taking(talk: Sequence[Sequence[Segment]], start: float, end: float) -> dict[str, Matrix]:
    """A (speakers, speakers) matrix for each feature, from each speaker's cues."""
    frames = int((end - start) * RATE) + 2
    signals = np.zeros((6, len(talk), frames), np.float32)
    floor, reacting, starts, stops, reaction_starts, floor_stops = signals
    for row, cues in enumerate(talk):
        for stretch in joined(cues, PAUSE_SECONDS):
            first, stop = int((stretch.start - start) * RATE), int((stretch.end - start) * RATE) + 1
            starts[row, first] = stops[row, stop] = 1
            if len(content_words(stretch.text)) >= FLOOR_WORDS:
                floor[row, first:stop] = floor_stops[row, stop] = 1
            else:
                reacting[row, first:stop] = reaction_starts[row, first] = 1
    held = floor.sum(1)
    seconds = {
        "overlap_seconds": np.sqrt(floor @ floor.T / RATE),
        "chance_overlap_seconds": np.sqrt(np.outer(held, held) / frames / RATE),
    }

    size = 1 << (frames + MARGIN_SECONDS * RATE).bit_length()
    floors, reactions, onsets, offsets, reaction_onsets, floor_offsets = (
        np.fft.rfft(signal - signal.mean(1, keepdims=True), size) for signal in signals
    )
    radians = 2 * np.pi * np.fft.rfftfreq(size, 1 / RATE)

    def band(fine: float, coarse: float = np.inf, lag: float = 0) -> Spectra:
        """Keeps what changes more slowly than `fine` seconds and faster than `coarse`."""
        blur = np.exp(-0.5 * (radians * fine) ** 2)
        trend = np.exp(-0.5 * (radians * coarse) ** 2) if np.isfinite(coarse) else 0
        return np.asarray((blur - trend) * np.exp(1j * radians * lag), np.complex64)

    scores = {
        "overlap": _against_chance(floors, floors, band(0)),
        "local_overlap": _against_chance(floors, floors, band(0, 10)),
        "prompt_replies": _against_chance(onsets, offsets, band(0.8, 6, lag=0.6)),
        "nearby_replies": _against_chance(onsets, offsets, band(2, 12)),
        "joint_starts": _against_chance(onsets, onsets, band(0.25, 3.25)),
        "back_channels": _against_chance(reaction_onsets, floor_offsets, band(0.4, 4, lag=0.3)),
        "joint_reactions": _against_chance(reactions, reactions, band(1.5, 10)),
    }
    # Shifts into the padding have nothing to meet, and so make the deviation look smaller.
    return seconds | {name: matrix * (frames / size) ** 0.5 for name, matrix in scores.items()}


def _against_chance(first: Spectra, second: Spectra, band: Spectra) -> Matrix:
    """By Parseval's theorem the variance over all shifts is a product of power spectra, so all
    pairs and all shifts take two matrix products."""
    filtered = first * band
    covariance = (filtered @ second.conj().T).real
    variance = np.abs(filtered) ** 2 @ (np.abs(second) ** 2).T / 2
    scores: Matrix = covariance / np.sqrt(variance + 1e-9)
    return (scores + scores.T) / (2 if first is second else 2**0.5)
