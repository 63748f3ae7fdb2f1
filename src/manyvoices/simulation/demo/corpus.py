"""Writes the demo corpus: clips in LRS3's layout, recordings in MCoRec's and meetings in AMI's."""

from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from manyvoices.core.files import write_json, write_text
from manyvoices.core.hub import fetch
from manyvoices.core.progress import cores, process_pool, progress
from manyvoices.media.encode import write_video
from manyvoices.simulation.conversations import Turn
from manyvoices.simulation.demo import meetings, script
from manyvoices.simulation.demo.params import DemoParams, MeetingParams
from manyvoices.simulation.demo.people import DemoTalker, Person
from manyvoices.simulation.demo.speech import Take, record
from manyvoices.simulation.faults import plant_faults
from manyvoices.simulation.recordings import simulate_recording
from manyvoices.simulation.room import at_level, room_noise

CLIP_NOISE_DB = (-40, -25)
BACK_CHANNEL_CLIP_EVERY = 12
CAST, CARRIERS, CLIPS, RECORDINGS, TEAMS, MEETINGS = range(6)  # independent random streams


@dataclass(frozen=True)
class Studio:
    folder: Path
    params: DemoParams
    seed: int
    people: list[Person]  # those of train first
    takes: dict[tuple[str, bool], dict[str, list[Take]]]  # by voice, and whether for train

    def talker(self, person: Person, topic: int, split: str) -> DemoTalker:
        takes = self.takes[person.voice, split == "train"]
        return DemoTalker(person, takes, script.TOPICS[topic], split)

    def write_clips(self, speaker: int) -> None:
        person = self.people[speaker]
        for number in range(speaker, self.params.clips, self.params.train_speakers):
            rng = np.random.default_rng([self.seed, CLIPS, number])
            talker = self.talker(person, int(rng.integers(self.params.topics)), "train")
            short = rng.integers(BACK_CHANNEL_CLIP_EVERY) == 0
            utterance = talker.back_channel(rng) if short else talker.sentence(rng)
            noise = room_noise(len(utterance.samples), rng.uniform(*CLIP_NOISE_DB), rng)
            face = talker.face([Turn(0, utterance)], len(utterance.mouth), rng)

            path = self.folder / "lrs3/trainval" / person.name / f"{number:05}.mp4"
            write_video(path, face, at_level(utterance.samples) + noise)
            text = " ".join(word.text for word in utterance.words)
            rows = [f"{word.text} {word.start:.2f} {word.end:.2f} 1.0" for word in utterance.words]
            label = [f"Text:  {text.upper()}", "Conf:  5", "", "WORD START END ASDSCORE"]
            write_text(path.with_suffix(".txt"), "\n".join([*label, *map(str.upper, rows), ""]))

    def write_recording(self, split: str, number: int) -> None:
        rng = np.random.default_rng([self.seed, RECORDINGS, number])
        layouts = self.params.recordings.groups
        sizes = layouts[number % len(layouts)]
        seen = rng.permutation(self.params.train_speakers)
        unseen = self.params.train_speakers + rng.permutation(self.params.unseen_speakers)
        newcomers = unseen[: 0 if split == "train" else sum(sizes) // 2]
        cast = iter(rng.permutation([*newcomers, *seen][: sum(sizes)]))
        conversations = [
            [self.talker(self.people[next(cast)], topic, split) for _ in range(size)]
            for size, topic in zip(sizes, rng.permutation(self.params.topics), strict=False)
        ]
        folder = self.folder / "mcorec" / split / f"session_{number}"
        simulate_recording(
            folder, conversations, self.params.recordings, rng, labelled=split != "eval"
        )

    def write_meeting(
        self, params: MeetingParams, number: int, meeting: str, cast: list[str]
    ) -> None:
        rng = np.random.default_rng([self.seed, MEETINGS, number])
        topic = int(rng.integers(self.params.topics))
        people = {person.name: person for person in self.people}
        talkers = [self.talker(people[name], topic, "train") for name in cast]
        meetings.write_meeting(self.folder / "ami", meeting, talkers, params, rng)


def write_corpus(folder: Path, params: DemoParams, seed: int) -> None:
    """Processes share the work, since Praat holds the GIL and has one random state."""
    with process_pool(cores()) as pool:
        takes = _record_takes(pool, params, seed)
        studio = Studio(folder, params, seed, _cast(params, seed), takes)
        splits = [split for split, count in params.recordings.counts.items() for _ in range(count)]
        jobs: list[Callable[[], None]] = [
            *(partial(studio.write_clips, speaker) for speaker in range(params.train_speakers)),
            *(partial(studio.write_recording, split, n) for n, split in enumerate(splits)),
        ]
        if params.meetings:
            names = [person.name for person in studio.people[: params.train_speakers]]
            rng = np.random.default_rng([seed, TEAMS])
            casts = meetings.cast_meetings(names, params.meetings, rng)
            meetings.write_index(folder / "ami", casts)
            jobs += [
                partial(studio.write_meeting, params.meetings, number, meeting, cast)
                for number, (meeting, cast) in enumerate(casts.items())
            ]
        for job in progress([pool.submit(job) for job in jobs], "Writing clips and recordings"):
            job.result()
    planted = {
        split: plant_faults(folder / "mcorec" / split, faults, seed)
        for split, faults in params.faults.items()
    }
    write_json(folder / "planted-faults.json", planted)


def _cast(params: DemoParams, seed: int) -> list[Person]:
    voices = list(params.voices.items())
    return [
        Person.draw(
            f"talker{n:02}", *voices[n % len(voices)], np.random.default_rng([seed, CAST, n])
        )
        for n in range(params.train_speakers + params.unseen_speakers)
    ]


def _record_takes(
    pool: ProcessPoolExecutor, params: DemoParams, seed: int
) -> dict[tuple[str, bool], dict[str, list[Take]]]:
    """Dev and eval are cut from other sentences than train, so they share no waveform with it."""
    models = fetch(params.voice_source, [f"{voice}.onnx*" for voice in params.voices])
    topics = script.TOPICS[: params.topics]
    rng = np.random.default_rng([seed, CARRIERS])
    jobs = {}
    for split, rounds in (("train", params.takes), ("dev", 1)):
        for voice in params.voices:
            carriers = [
                s for _ in range(rounds) for s in script.carrier_sentences(topics, split, rng)
            ]
            # Piper always says a lone word the same way, so a name follows to vary it.
            carriers += [
                (word, str(rng.choice(script.NAMES[split == "dev" :: 2])))
                for word in script.BACK_CHANNELS
            ]
            jobs[voice, split == "train"] = pool.submit(record, models / f"{voice}.onnx", carriers)
    return {key: job.result() for key, job in progress(jobs.items(), "Synthesising speech")}
