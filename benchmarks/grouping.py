"""`python -m benchmarks.grouping [SPLIT]`: the shipped grouping's F1, calibration and speed."""

import json
import sys
import time
from dataclasses import asdict

import numpy as np

from benchmarks.grouping_data import as_recording, as_words, overlay, records, windows
from manyvoices.grouping import fused
from manyvoices.grouping.coefficients import SHIPPED, Coefficients
from manyvoices.grouping.judge import Judge
from manyvoices.grouping.methods import group
from manyvoices.grouping.noise import spoilt
from manyvoices.grouping.params import JudgeParams, OverlapParams
from manyvoices.grouping.partitions import together
from manyvoices.scoring.intervals import estimate
from manyvoices.scoring.mcorec import conversation_f1

BINS = (0.1, 0.3, 0.5, 0.7, 0.9)
CROWDS = (30, 64)
CONDITIONS = {
    "clean": lambda one: one,
    "a cue for each word": as_words,
    "30% word errors": lambda one: spoilt(one, 0.3, seed=1),
    "one passive in each conversation": lambda one: spoilt(one, 0, seed=1, passive=True),
}


def calibration(recordings, judged, params) -> dict:
    """Of the probability that two speakers share a conversation."""
    said, true = [], []
    for one, judgements in zip(recordings, judged, strict=True):
        said.extend(fused.posterior(one, judgements, params).pair_probabilities())
        true.extend(together(np.array([[speaker.conversation for speaker in one.speakers]]))[0])
    errors = np.subtract(said, true)
    binned = np.bincount(np.digitize(said, BINS), errors)
    return {"brier": np.mean(errors**2), "calibration_error": np.abs(binned).sum() / len(errors)}


def crowd(pool, speakers: int):
    chosen, left = [], speakers
    for window in {one.series: one for one in pool}.values():
        if (size := len(window.speakers)) == left or size < left - 1:
            chosen.append(window)
            left -= size
    return overlay(f"crowd of {speakers}", chosen)


def main(split: str = "dev") -> None:
    found = records(split)
    originals = [as_recording(r["session"], r["speakers"], r["clusters"]) for r in found]
    subsets = {"all": range(len(found))}
    subsets["hard"] = [n for n, record in enumerate(found) if record["difficulty"] == "hard"]
    groupings = Coefficients.read(SHIPPED).groupings
    groupings["fused without a judge"] = groupings["fused"].model_copy(update={"judges": ()})
    groupings["overlap"] = OverlapParams(times="cues")
    judge = Judge(JudgeParams(embeddings={}))
    judge.judge([spoilt(originals[0], 0.5, seed=0)], ["all-pairs"])  # loads the model

    def timed(recording):
        start = time.process_time()
        said = {"embeddings": judge.judge([recording], ["active-pairs", "all-pairs"])[0]}
        groups = group(recording, said, groupings["fused"])
        return said, time.process_time() - start, conversation_f1(recording, groups)

    results: dict = {}
    for condition, change in CONDITIONS.items():
        recordings = [change(one) for one in originals]
        judged, seconds, _ = zip(*map(timed, recordings), strict=True)
        result = results[condition] = calibration(recordings, judged, groupings["fused"])
        if condition in ("clean", "30% word errors"):  # the others reuse cached embeddings
            result["cpu_seconds"] = {"mean": np.mean(seconds), "most": max(seconds)}
        for name, params in groupings.items():
            pairs = zip(recordings, judged, strict=True)
            f1 = [conversation_f1(one, group(one, said, params)) for one, said in pairs]
            for subset, members in subsets.items():
                result[f"{name}, {subset}"] = asdict(
                    estimate({str(n): (f1[n], 1) for n in members})
                )
    for speakers in CROWDS:
        judge, recording = Judge(JudgeParams(embeddings={})), crowd(windows(split), speakers)
        _, seconds, f1 = timed(recording)
        results[f"{len(recording.speakers)} speakers"] = {"f1": f1, "cpu_seconds": seconds}
    print(json.dumps(results, indent=1))


if __name__ == "__main__":
    main(*sys.argv[1:])
