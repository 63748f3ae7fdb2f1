"""Overlaid meeting transcripts, as `train.jsonl.gz` and `dev.jsonl.gz`; see docs/grouping.md."""

import gzip
import json
import os
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from manyvoices.core.types import Recording, Segment
from manyvoices.grouping.inputs import labelled, recording_of
from manyvoices.grouping.talk import joined, timed_words

SECONDS = 360
CONVERSATIONS = {1: 0.1, 2: 0.5, 3: 0.3, 4: 0.1}  # shares of the recordings, as in the files
MOST_SPEAKERS = 8
SHORTENED, SHORTEST = 0.3, 30  # the share of overlays that are cut, and seconds
PAUSES = (0.5, 0.5, 0.8)  # at which cues are joined; the last is the pipeline's


@dataclass(frozen=True)
class Window:
    """Six minutes of one conversation."""

    family: str  # of like conversations; a `hard` recording has all from one
    series: str  # meetings of the same people about the same thing
    speakers: list[list[tuple[float, float, str]]]


def records(split: str) -> list[dict]:
    folder = os.environ.get("MANYVOICES_TEST_DATA")
    if not folder:
        raise SystemExit("Set MANYVOICES_TEST_DATA to the folder that has data/conversations.")
    with gzip.open(Path(folder, "data/conversations", f"{split}.jsonl.gz")) as lines:
        return [json.loads(line) for line in lines]


def as_recording(name: str, speakers: dict, truth: dict) -> Recording:
    cues = tuple(Segment(who, *cue) for who, said in speakers.items() for cue in said)
    return labelled(recording_of(name, speakers, cues, name), truth, name)


def as_words(recording: Recording) -> Recording:
    words = (word for cue in recording.transcript or () for word in timed_words(cue))
    return replace(recording, transcript=tuple(words))


def windows(split: str) -> list[Window]:
    found = []
    for record in records(split):
        for source in record["source"]:
            corpus, name = source["corpus"], source["conversation"]
            design = corpus == "ami" and name[:2] in ("ES", "IS", "TS")
            members = [who for who, n in record["clusters"].items() if n == source["cluster"]]
            series = name.rstrip("abcde") if corpus == "ami" else name
            said = [record["speakers"][who] for who in members]
            found.append(Window(corpus + "-design" * design, series, said))
    return found


def folds(pool: list[Window], count: int) -> list[list[Window]]:
    """No series is in two folds, and each family is spread evenly."""
    parts: list[list[Window]] = [[] for _ in range(count)]
    for (family, series), _ in Counter((one.family, one.series) for one in pool).most_common():
        emptiest = min(parts, key=lambda part: sum(one.family == family for one in part))
        emptiest += [one for one in pool if one.series == series]
    return parts


def overlay(
    name: str, chosen: list[Window], seconds: float = SECONDS, pause: float = 0
) -> Recording:
    speakers, truth = {}, {}
    for number, window in enumerate(chosen):
        for said in window.speakers:
            cues = joined((Segment("", *cue) for cue in said if cue[1] <= seconds), pause)
            truth[who := f"spk_{len(speakers)}"] = number
            speakers[who] = [(cue.start, cue.end, cue.text) for cue in cues]
    return as_recording(name, speakers, truth)


def overlays(pool: list[Window], count: int, seed: int) -> list[Recording]:
    """New recordings from the windows. Every other one is `hard`, and some are cut short."""
    rng, made = np.random.default_rng(seed), []
    while len(made) < count:
        size = rng.choice(list(CONVERSATIONS), p=list(CONVERSATIONS.values()))
        for _ in range(200):
            family = pool[rng.integers(len(pool))].family
            offered = [one for one in pool if len(made) % 2 or one.family == family]
            chosen = [offered[n] for n in rng.integers(len(offered), size=size)]
            distinct = len({one.series for one in chosen}) == size
            if distinct and sum(len(one.speakers) for one in chosen) <= MOST_SPEAKERS:
                seconds = rng.uniform(SHORTEST, SECONDS) if rng.random() < SHORTENED else SECONDS
                made.append(overlay(f"{seed}-{len(made)}", chosen, seconds, rng.choice(PAUSES)))
                break
    return made
