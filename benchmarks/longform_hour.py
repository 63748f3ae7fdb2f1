"""An hour of two synthetic voices through Whisper-tiny, beside its first sixth.

Memory should be the same for both, time in proportion, and the speakers as right at the end as at
the start. The number of speakers is not given. It needs the extra `demo`.
"""

import argparse
import json
import resource
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np
import torch

from manyvoices.core.clock import to_samples
from manyvoices.core.hub import fetch
from manyvoices.core.progress import process_pool
from manyvoices.core.types import Transcript
from manyvoices.longform.report import Transcription
from manyvoices.media.encode import write_wav
from manyvoices.media.sound import spooled
from manyvoices.scoring.diarisation import diarisation
from manyvoices.scoring.tcpmer import score_transcripts
from manyvoices.systems.longform import load_system

VOICES = {
    "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx": 205,
    "en/en_US/john/medium/en_US-john-medium.onnx": 115,
}
PARTS = 6


def run(
    device: torch.device, minutes: float = 60, model: str = "openai/whisper-tiny"
) -> dict[str, Any]:
    seconds = 60 * minutes
    with tempfile.TemporaryDirectory() as scratch:
        part, whole = Path(scratch, "part.wav"), Path(scratch, "whole.wav")
        truth = _apart(_write, part, whole, seconds)
        _, part_seconds, part_mb = _apart(_transcribe, part, model, device.type)
        found, whole_seconds, whole_mb = _apart(_transcribe, whole, model, device.type)
    scores = score_transcripts({"hour": truth}, {"hour": found.transcript})
    return {
        "minutes": [minutes / PARTS, minutes],
        "seconds": [round(part_seconds, 1), round(whole_seconds, 1)],
        "peak_mb": [round(part_mb), round(whole_mb)],
        "time_over_linear": whole_seconds / part_seconds / PARTS,
        "memory_growth": whole_mb / part_mb,
        "speakers_found": scores.recordings[0].speakers_found,
        "right_speaker_by_sixth": _right_speaker(truth, found.transcript, seconds),
        "tcpmer": scores.metrics["tcpmer"].value,
        "uncovered_seconds": found.report.uncovered_seconds,
    }


def _apart(work: Any, *arguments: Any) -> Any:
    """In a new process, whose peak memory is then its own."""
    with process_pool(1) as pool:
        return pool.submit(work, *arguments).result()


def _write(part: Path, whole: Path, seconds: float) -> Transcript:
    from manyvoices.simulation.demo import dialogue, script
    from manyvoices.simulation.demo.people import Person
    from manyvoices.simulation.demo.speech import record

    rng, topic = np.random.default_rng(0), script.TOPICS[0]
    files = fetch("rhasspy/piper-voices", [f"{voice}*" for voice in VOICES])
    carriers = script.dense_carriers((topic,), rng)
    pair = [
        dialogue.Party(Person.draw(voice, voice, hz, rng), record(files / voice, carriers), 0)
        for voice, hz in VOICES.items()
    ]
    remarks = list(dialogue.converse(pair, topic, "dev", seconds, rng))
    sound = dialogue.mix(remarks, seconds, -25, rng)
    write_wav(whole, sound)
    write_wav(part, sound[: to_samples(seconds / PARTS)])
    return tuple(remark.segment for remark in remarks)


def _transcribe(path: Path, model: str, device: str) -> tuple[Transcription, float, float]:
    system = load_system(model, device).expecting(None, None)
    start = time.perf_counter()
    with spooled(path) as sound:
        found = system.transcribe(sound)
    peak_kb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return found, time.perf_counter() - start, peak_kb / 1e3


def _right_speaker(truth: Transcript, found: Transcript, seconds: float) -> list[float]:
    """The share of transcribed speech, by time, under one pairing for the whole recording."""
    pairs = set(diarisation(truth, found).pairs)
    right, shared = np.zeros(PARTS), np.zeros(PARTS)
    for said in truth:
        part = int(PARTS * said.start / seconds)
        for heard in found:
            both = max(min(said.end, heard.end) - max(said.start, heard.start), 0)
            shared[part] += both
            right[part] += both * ((said.speaker, heard.speaker) in pairs)
    return (right / shared).round(3).tolist()


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.longform_hour")
    parser.add_argument("--minutes", type=float, default=60)
    parser.add_argument("--model", default="openai/whisper-tiny", help="a hub id or a folder")
    given = parser.parse_args()
    print(json.dumps(run(torch.device("cpu"), given.minutes, given.model)))
