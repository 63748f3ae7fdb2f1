"""Audio fingerprints that survive cutting, re-encoding and a change of level.

After Haitsma and Kalker (2002): 32 bits for each moment, the signs of the change in energy across
neighbouring bands and frames.
"""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray
from scipy import fft

from manyvoices.core.clock import SAMPLE_RATE
from manyvoices.media.decode import Samples

DECIMATION, WINDOW, HOP = 4, 1024, 64
TICK_SECONDS = DECIMATION * HOP / SAMPLE_RATE
LAG = 2  # ticks between the frames that are compared
BLOCK = 4096  # frames transformed at once
QUIET = 1e-3  # RMS below which a frame is mostly codec noise

_TAPS = np.sinc(np.arange(-16, 17) / DECIMATION) * np.hamming(33) / DECIMATION
_BAND_EDGES = np.round(np.geomspace(300, 1800, 34) * WINDOW * DECIMATION / SAMPLE_RATE).astype(int)

PRINT = np.dtype([("code", "<u4"), ("recording", "<u4"), ("tick", "<u4")])
Prints = NDArray[np.void]


def fingerprint(samples: Samples, recording: int) -> Prints:
    if len(samples) < DECIMATION * (WINDOW + LAG * HOP):
        return np.zeros(0, PRINT)
    narrow = np.convolve(samples, _TAPS.astype(np.float32), "same")[::DECIMATION]
    frames = sliding_window_view(narrow, WINDOW)[::HOP]
    taper = np.hanning(WINDOW).astype(np.float32)
    blocks = []
    for start in range(0, len(frames), BLOCK):
        power = np.abs(fft.rfft(frames[start : start + BLOCK] * taper)) ** 2
        blocks.append(np.add.reduceat(power, _BAND_EDGES, axis=1)[:, :-1])
    energy = np.concatenate(blocks)

    slope = np.diff(energy, axis=1)
    codes = np.packbits(slope[LAG:] > slope[:-LAG], axis=1).view("<u4")[:, 0]
    ticks = np.flatnonzero(energy[LAG:].sum(axis=1) > (QUIET * WINDOW) ** 2 / 8)
    prints = np.zeros(len(ticks), PRINT)
    prints["code"], prints["recording"], prints["tick"] = codes[ticks], recording, ticks
    return prints
