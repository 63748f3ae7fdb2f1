"""Models on a labelled split of real speech, as `transcribe` runs them: speakers are not given.

`words` is tcpMER with all speakers as one on both sides, so it shows what tuning did to the words.
"""

import argparse
import json
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from manyvoices.core.types import Transcript
from manyvoices.core.varieties import language_of
from manyvoices.corpora import mlcslm
from manyvoices.media.sound import sound_of
from manyvoices.scoring.tcpmer import score_transcripts
from manyvoices.systems.longform import load_system


def measure(split: Path, model: str) -> dict[str, Any]:
    system, truth, found = load_system(model).expecting(None, None), mlcslm.read_labels(split), {}
    for recording in mlcslm.read(split):
        with sound_of(recording) as sound:
            found[recording.id] = system.transcribe(sound, language_of(recording.id)).transcript
    metrics = score_transcripts(truth, found).metrics
    merged = score_transcripts(_as_one_speaker(truth), _as_one_speaker(found)).metrics
    metrics |= {"words": merged["tcpmer"], "words_pooled": merged["pooled"]}
    return {"model": model} | {name: round(100 * one.value, 1) for name, one in metrics.items()}


def _as_one_speaker(transcripts: Mapping[str, Transcript]) -> dict[str, Transcript]:
    return {
        name: tuple(replace(segment, speaker="all") for segment in said)
        for name, said in transcripts.items()
    }


if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m benchmarks.longform_real")
    parser.add_argument("split", type=Path, help="audio and labels in MLC-SLM's layout")
    parser.add_argument("models", nargs="+", help="hub ids or folders")
    given = parser.parse_args()
    for name in given.models:
        print(json.dumps(measure(given.split, name)))
