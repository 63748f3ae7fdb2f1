"""Wrong labels, planted in a split so that the audit has something to find."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import NonNegativeInt

from manyvoices.core.errors import InputError
from manyvoices.core.limits import SLACK_SECONDS
from manyvoices.core.params import Params
from manyvoices.corpora.mcorec import LABELS, read_labels, recording_folders
from manyvoices.formats.vtt import write_vtt

Kind = Literal["swap_within", "swap_across", "foreign"]
Who = tuple[str, str]  # recording, speaker


class FaultParams(Params):
    swaps_within: NonNegativeInt = 0  # two speakers of one recording
    swaps_across: NonNegativeInt = 0  # two speakers of two recordings
    foreign: NonNegativeInt = 0  # one speaker gets a copy of a transcript of another recording


@dataclass(frozen=True, order=True)
class Fault:
    recording: str
    speaker: str
    kind: Kind
    source: Who  # whose words the speaker now has


def plant_faults(split: Path, params: FaultParams, seed: int) -> list[Fault]:
    """Rewrite transcripts in `split`, and return one fault for each speaker who got a wrong one.

    Nobody takes part twice. Conversation ids stay with the faces. Foreign words come from the same
    split, since any other's would be a leak. Cues that outlast their new recording are left out.
    """
    folders = {folder.name: folder for folder in recording_folders(split)}
    labels = {name: read_labels(folder) for name, folder in folders.items()}
    cues = {
        (name, speaker.name): recording.said_by(speaker.name)
        for name, recording in labels.items()
        if recording.transcript is not None
        for speaker in recording.speakers
    }
    people = list(cues)
    free = [people[n] for n in np.random.default_rng(seed).permutation(len(people))]
    counts: dict[Kind, int] = {
        "swap_within": params.swaps_within,
        "swap_across": params.swaps_across,
        "foreign": params.foreign,
    }

    faults = []
    for kind in (kind for kind, count in counts.items() for _ in range(count)):
        pairs = (
            (a, b)
            for a in free
            for b in free
            if a != b and (a[0] == b[0]) == (kind == "swap_within") and (cues[a] or cues[b])
        )
        if (pair := next(pairs, None)) is None:
            raise InputError(
                f"{split} has too few labelled speakers for these faults ({params}). "
                "Ask for fewer, or for more recordings."
            )
        first, second = pair
        free = [who for who in free if who not in pair]
        faults.append(Fault(first[0], first[1], kind, second))
        if kind != "foreign":
            faults.append(Fault(second[0], second[1], kind, first))

    for fault in faults:
        end = labels[fault.recording].duration + SLACK_SECONDS
        moved = (
            replace(cue, speaker=fault.speaker) for cue in cues[fault.source] if cue.end <= end
        )
        write_vtt(folders[fault.recording] / LABELS / f"{fault.speaker}.vtt", tuple(moved))
    return sorted(faults)
