"""Where there is speech, by Silero VAD."""

from collections.abc import Iterable
from functools import cache
from importlib.metadata import distribution

import numpy as np
import onnxruntime
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from manyvoices.core.clock import SAMPLE_RATE
from manyvoices.core.spans import merged
from manyvoices.core.types import Span

MODEL = "silero_vad/data/silero_vad_16k_sequence.onnx"
FRAME, CONTEXT, STATE = 512, 64, (1, 1, 128)  # the model's own: samples, samples, a shape
BLOCK = 512 * FRAME
# The rest are Silero's defaults, but for the shortest speech: a "yes" can be under its 0.25 s.
ONSET, OFFSET = 0.5, 0.35
MIN_PAUSE_SECONDS, MIN_SPEECH_SECONDS, PAD_SECONDS = 0.1, 0.15, 0.03


def speech_spans(samples: NDArray[np.float32]) -> list[Span]:
    """In order and apart. `samples` are at 16 kHz, and may be a memory map."""
    duration = len(samples) / SAMPLE_RATE
    return [
        Span(max(span.start - PAD_SECONDS, 0), min(span.end + PAD_SECONDS, duration))
        for span in merged(_active(speech_probabilities(samples)), MIN_PAUSE_SECONDS)
        if span.end - span.start >= MIN_SPEECH_SECONDS
    ]


def speech_probabilities(samples: NDArray[np.float32]) -> NDArray[np.float32]:
    """One for each 32 ms."""
    hidden = cell = np.zeros(STATE, np.float32)
    context, found = np.zeros(CONTEXT, np.float32), [np.zeros(0, np.float32)]
    for start in range(0, len(samples), BLOCK):
        block = samples[start : start + BLOCK]
        block = np.concatenate([context, block, np.zeros(-len(block) % FRAME)], dtype=np.float32)
        frames = np.ascontiguousarray(sliding_window_view(block, CONTEXT + FRAME)[::FRAME])
        values, hidden, cell = _session().run(
            ["speech_probs", "hn", "cn"], {"input": frames, "h": hidden, "c": cell}
        )
        found.append(values.ravel())
        context = block[-CONTEXT:]
    return np.concatenate(found)


def _active(probabilities: NDArray[np.float32]) -> Iterable[Span]:
    """From where the probability reaches ONSET until it falls under OFFSET."""
    edges = np.flatnonzero(np.diff(probabilities >= OFFSET, prepend=False, append=False))
    for first, stop in edges.reshape(-1, 2).tolist():
        if (sure := probabilities[first:stop] >= ONSET).any():
            yield Span(
                (first + int(sure.argmax())) * FRAME / SAMPLE_RATE, stop * FRAME / SAMPLE_RATE
            )


@cache
def _session() -> onnxruntime.InferenceSession:
    """Found by its path, since importing the package would import torch."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    model = str(distribution("silero-vad").locate_file(MODEL))
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])
