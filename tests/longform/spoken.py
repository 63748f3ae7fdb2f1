"""A short conversation that real models can follow."""

from functools import cache

import numpy as np

from manyvoices.core.clock import SAMPLE_RATE
from manyvoices.core.hub import fetch
from manyvoices.core.types import Segment
from manyvoices.simulation.demo.speech import record

WHISPER = "openai/whisper-tiny"
LINES = {
    "en/en_US/john/medium/en_US-john-medium.onnx": ("Ben", "found", "old", "boats", "at sea"),
    "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx": ("Kate", "takes", "big", "dogs", "home"),
}


@cache
def conversation():
    """Samples and their transcript: a man, then a woman."""
    files = fetch("rhasspy/piper-voices", [f"{voice}*" for voice in LINES])
    pause = np.zeros(SAMPLE_RATE, "f4")
    samples, said = pause, []
    for number, (voice, line) in enumerate(LINES.items()):
        takes, start = record(files / voice, [line]), len(samples) / SAMPLE_RATE
        words = [word.samples for filler in line for word in takes[filler][0]]
        samples = np.concatenate([samples, *words, pause], dtype="f4")
        said.append(
            Segment(f"O{number + 1}", start, len(samples) / SAMPLE_RATE - 1, " ".join(line))
        )
    return samples, tuple(said)
