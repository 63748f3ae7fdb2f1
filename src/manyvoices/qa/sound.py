"""Level and pitch of speech."""

import numpy as np
from numpy.typing import NDArray

from manyvoices.core.clock import SAMPLE_RATE, to_samples
from manyvoices.core.types import Span
from manyvoices.media.decode import Samples

STEP = 320  # samples: 20 ms
STEP_SECONDS = STEP / SAMPLE_RATE
ACTIVE_DB = 20  # a step this near to the loudest of a stretch is speech

WINDOW = 400  # samples that YIN compares
LAGS = SAMPLE_RATE // 500, SAMPLE_RATE // 60  # pitch lies between 60 and 500 Hz
APERIODICITY = 0.2  # YIN's threshold
MOST_STEPS, FEWEST_VOICED = 60, 8
WIDEST_SEMITONES = 6  # between the quartiles, or the stretch has no one pitch


class Sound:
    def __init__(self, samples: Samples) -> None:
        self.samples = samples
        steps = samples[: len(samples) // STEP * STEP].reshape(-1, STEP)
        self.power = np.vecdot(steps, steps) / STEP + 1e-12

    def active(self, span: Span) -> NDArray[np.intp]:
        """The steps of `span` that hold its speech."""
        first = round(span.start / STEP_SECONDS)
        power = self.power[first : round(span.end / STEP_SECONDS)]
        floor = max(power.max(initial=0) * 10 ** (-ACTIVE_DB / 10), 1e-9)
        return first + np.flatnonzero(power > floor)

    def level(self, steps: NDArray[np.intp]) -> float:
        """In dB of full scale."""
        return float(10 * np.log10(self.power[steps].mean()))

    def seconds_above(self, level: float, span: Span) -> float:
        power = self.power[
            max(to_samples(span.start), 0) // STEP : max(to_samples(span.end), 0) // STEP
        ]
        return int(np.count_nonzero(power > 10 ** (level / 10))) * STEP_SECONDS

    def pitch(self, steps: NDArray[np.intp]) -> float | None:
        """The median in semitones above 1 Hz, by YIN (de Cheveigné and Kawahara, 2002)."""
        shortest, longest = LAGS
        starts = steps[:: -(-len(steps) // MOST_STEPS)] * STEP
        starts = starts[starts + WINDOW + longest <= len(self.samples)]
        frames = self.samples[starts[:, None] + np.arange(WINDOW + longest)].astype(float)
        spectra = np.fft.rfft(frames, 1024) * np.fft.rfft(frames[:, :WINDOW], 1024).conj()
        products = np.fft.irfft(spectra)[:, 1 : longest + 1]
        energy = np.cumsum(frames**2, axis=1)
        shifted = energy[:, WINDOW:] - energy[:, :longest]
        difference = energy[:, WINDOW - 1, None] + shifted - 2 * products  # at lags 1 to longest
        mean = np.cumsum(difference, axis=1) / np.arange(1, longest + 1)
        relative = (difference / (mean + 1e-12))[:, shortest - 1 :]
        dips = (relative[:, :-1] < APERIODICITY) & (relative[:, :-1] <= relative[:, 1:])
        lags = shortest + dips.argmax(axis=1)[dips.any(axis=1)]
        if len(lags) < FEWEST_VOICED:
            return None
        low, middle, high = np.percentile(12 * np.log2(SAMPLE_RATE / lags), [25, 50, 75])
        return float(middle) if high - low <= WIDEST_SEMITONES else None
