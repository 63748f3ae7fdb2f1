"""One conversation of two people, on one microphone."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from manyvoices.core.clock import SAMPLE_RATE, to_samples
from manyvoices.core.types import Segment, Transcript
from manyvoices.media.decode import Samples
from manyvoices.simulation.demo import script
from manyvoices.simulation.demo.people import Person
from manyvoices.simulation.demo.speech import Take
from manyvoices.simulation.room import at_level, room_noise

LEAD_IN_SECONDS = (0.2, 6.0)  # and at most a quarter of the recording
TAIL_SECONDS = 0.2
PAUSE_SECONDS, PAUSE_SPREAD = 0.55, 0.6  # the median and the deviation of its logarithm
OWN_PAUSE_SECONDS = 0.3  # the least that anybody leaves after their own words
OVERLAP_CHANCE, OVERLAP_SECONDS = 0.12, (0.05, 0.3)
KEEPS_THE_FLOOR = (0.15, 0.7)  # each person has their own chance, so shares of the talk are uneven
BACK_CHANNEL_CHANCE = 0.15
BACK_CHANNEL_ONSET = (-0.2, 0.4)  # seconds from the end of the sentence that it answers


@dataclass(frozen=True)
class Party:
    person: Person
    takes: Mapping[str, Sequence[Take]]
    level_db: float


@dataclass(frozen=True)
class Remark:
    segment: Segment
    samples: Samples


def converse(
    pair: Sequence[Party], topic: script.Topic, split: str, seconds: float, rng: Generator
) -> Iterator[Remark]:
    """Remarks in order of their starts. Both people have one of the first two."""
    free = [0.0, 0.0]  # when each can speak again

    def say(who: int, sentence: script.Sentence, time: float) -> Remark:
        party, start = pair[who], max(time, free[who])
        samples = at_level(party.person.say(sentence, party.takes, rng)[0], party.level_db)
        end = start + len(samples) / SAMPLE_RATE
        free[who] = end + OWN_PAUSE_SECONDS
        return Remark(Segment(party.person.name, start, end, script.text_of(sentence)), samples)

    keeps_the_floor = rng.uniform(*KEEPS_THE_FLOOR, size=2)
    who, time = 0, rng.uniform(LEAD_IN_SECONDS[0], min(LEAD_IN_SECONDS[1], seconds / 4))
    while True:
        remarks = [say(who, script.draw_sentence(topic, split, rng), time)]
        both_spoke = all(free)
        goes_on = both_spoke and rng.random() < keeps_the_floor[who]
        if both_spoke and rng.random() < BACK_CHANNEL_CHANCE:
            onset = remarks[0].segment.end + rng.uniform(*BACK_CHANNEL_ONSET)
            remarks.append(say(1 - who, script.draw_back_channel(rng), onset))
        for remark in remarks:
            if remark.segment.end > seconds - TAIL_SECONDS:
                return
            yield remark
        time = max(remark.segment.end for remark in remarks)
        if not goes_on and rng.random() < OVERLAP_CHANCE:
            time -= rng.uniform(*OVERLAP_SECONDS)
        else:
            time += PAUSE_SECONDS * rng.lognormal(sigma=PAUSE_SPREAD)
        who = who if goes_on else 1 - who


def mix(remarks: Sequence[Remark], seconds: float, noise_db: float, rng: Generator) -> Samples:
    sound = room_noise(to_samples(seconds), noise_db, rng)
    for remark in remarks:
        start = to_samples(remark.segment.start)
        sound[start : start + len(remark.samples)] += remark.samples
    return sound


def without_one_label(transcript: Transcript, rng: Generator) -> Transcript:
    """As transcribers leave out a remark, often the opening one. Nobody loses their only label."""
    speakers = [segment.speaker for segment in transcript]
    spare = [n for n, speaker in enumerate(speakers) if speakers.count(speaker) > 1]
    if not spare:
        return transcript
    left_out = spare[0] if rng.random() < 0.5 else int(rng.choice(np.array(spare)))
    return transcript[:left_out] + transcript[left_out + 1 :]
