"""Writes the demo's two-party conversations, in MLC-SLM's layout."""

from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.hub import fetch
from manyvoices.core.progress import cores, process_pool, progress
from manyvoices.formats.mlcslm import write_label_file
from manyvoices.media.encode import write_wav
from manyvoices.simulation.demo import dialogue, script
from manyvoices.simulation.demo.params import ConversationParams
from manyvoices.simulation.demo.people import Person
from manyvoices.simulation.demo.speech import Take, record

SPLITS = ("train", "dev", "eval")
WITHHELD = "withheld"  # the folder of eval's labels
SPEAKERS = ("O1", "O2")
CARRIERS, PLANS, TALK = range(10, 13)  # random streams, apart from those of the other corpus

Takes = dict[tuple[str, bool], dict[str, list[Take]]]  # by voice, and whether for train


@dataclass(frozen=True)
class Plan:
    split: str
    number: int
    variety: str
    seconds: float
    pair: list[dialogue.Party]

    def path(self, root: Path, suffix: str) -> Path:
        # Stems repeat from one variety to the next, as in the real corpus, but not across splits.
        return (
            root / "data" / self.variety / f"{SPLITS.index(self.split)}{self.number:03}_001{suffix}"
        )


def write_conversations(folder: Path, params: ConversationParams, seed: int) -> None:
    """Processes share the work, since Praat holds the GIL and has one random state."""
    with process_pool(cores()) as pool:
        plans = list(_plans(params, _record_takes(pool, params, seed), seed))
        plans.sort(key=lambda plan: -plan.seconds)
        jobs = [pool.submit(_write, folder, plan, params, seed) for plan in plans]
        for job in progress(jobs, "Writing conversations"):
            job.result()


def _plans(params: ConversationParams, takes: Takes, seed: int) -> Iterator[Plan]:
    """Every conversation has two new people, of any voices of its variety."""
    varieties = list(params.varieties)
    for split, groups in params.splits.items():
        lengths = [group.seconds for group in groups for _ in range(group.count)]
        for index, length in enumerate(lengths):
            rng = np.random.default_rng([seed, PLANS, SPLITS.index(split), index])
            number, turn = divmod(index, len(varieties))
            voices = list(params.varieties[varieties[turn]].items())
            pair = []
            for speaker in rng.permutation(SPEAKERS).tolist():
                voice, pitch_hz = voices[rng.integers(len(voices))]
                person = Person.draw(speaker, voice, pitch_hz, rng)
                level_db = params.level_spread_db * rng.uniform(-0.5, 0.5)
                pair.append(dialogue.Party(person, takes[voice, split == "train"], level_db))
            yield Plan(split, number, varieties[turn], round(rng.uniform(*length), 2), pair)


def _write(folder: Path, plan: Plan, params: ConversationParams, seed: int) -> None:
    variety = list(params.varieties).index(plan.variety)
    rng = np.random.default_rng([seed, TALK, SPLITS.index(plan.split), plan.number, variety])
    topic = script.TOPICS[rng.integers(params.topics)]
    remarks = list(dialogue.converse(plan.pair, topic, plan.split, plan.seconds, rng))
    sound = dialogue.mix(remarks, plan.seconds, rng.uniform(*params.noise_db), rng)
    write_wav(plan.path(folder / plan.split, ".wav"), sound)

    transcript = tuple(remark.segment for remark in remarks)
    if plan.split == "train" and rng.random() < params.unlabelled_share:
        transcript = dialogue.without_one_label(transcript, rng)
    labels = folder / (WITHHELD if plan.split == "eval" else plan.split)
    write_label_file(plan.path(labels, ".txt"), transcript)


def _record_takes(pool: ProcessPoolExecutor, params: ConversationParams, seed: int) -> Takes:
    """Dev and eval are cut from other sentences than train, so they share no waveform with it."""
    voices = list(dict.fromkeys(voice for some in params.varieties.values() for voice in some))
    models = fetch(params.voice_source, [f"{voice}.onnx*" for voice in voices])
    files = {voice: models / f"{voice}.onnx" for voice in voices}
    if absent := [voice for voice, file in files.items() if not file.is_file()]:
        raise InputError(f"{params.voice_source} has no voice {some_of(absent)}. Check the name.")
    topics, jobs = script.TOPICS[: params.topics], {}
    for voice in sorted(voices, key=lambda voice: -files[voice].stat().st_size):  # slowest first
        for for_train, rounds in ((True, params.takes), (False, 1)):
            rng = np.random.default_rng([seed, CARRIERS, voices.index(voice), for_train])
            carriers = [s for _ in range(rounds) for s in script.dense_carriers(topics, rng)]
            jobs[voice, for_train] = pool.submit(record, files[voice], carriers)
    return {key: job.result() for key, job in progress(jobs.items(), "Synthesising speech")}
