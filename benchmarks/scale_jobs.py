"""The jobs of the scale benchmark: the inputs of each, and the product's code on them."""

import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain, takewhile
from pathlib import Path

import numpy as np

from benchmarks import scale_data as data
from manyvoices.avasr.examples import Mixtures
from manyvoices.core.files import write_json
from manyvoices.core.params import ParamsFile
from manyvoices.core.questions import Question
from manyvoices.core.varieties import VARIETIES, language_of
from manyvoices.corpora.dataset import MANIFEST, Dataset, SourceParams
from manyvoices.corpora.mlcslm import read_labels
from manyvoices.formats.answers import read_answers
from manyvoices.formats.manifest import write_manifest
from manyvoices.formats.questions import read_questions
from manyvoices.formats.transcripts import read_transcripts
from manyvoices.qa.distribution import Distribution
from manyvoices.qa.generator import Rewrite
from manyvoices.qa.matching import Matcher
from manyvoices.qa.pool import Pool
from manyvoices.qa.pool_params import MatchedParams
from manyvoices.quality.leaks import LeakParams, guard
from manyvoices.quality.lineage import Lineage
from manyvoices.quality.mlcslm_suite import mlcslm_suites
from manyvoices.quality.recording_suites import recording_suites
from manyvoices.quality.shared_sound import CHUNK, SoundIndex
from manyvoices.quality.suites import run_suites
from manyvoices.scoring import from_files, qa, tcpmer
from manyvoices.simulation.mixtures import MixtureParams
from manyvoices.simulation.sets import PartParams, SetParams, TrainingSet, write_set
from manyvoices.stages.qa_pools import Pools
from manyvoices.training.sampling import draws

RECORDINGS, QUESTIONS, MIXTURES = 6000, 210_000, 300_000
FILTERED = 67_000  # questions, which matching brings back to over 200,000
CLIPS, HELD_OUT = 836_000, 150
BATCH_SECONDS = 800


@dataclass(frozen=True)
class Case:
    """One job at one size. What a job only refers to, such as dev data, stays at its real size."""

    folder: Path
    factor: float
    count: int

    def fixed(self, real: int) -> int:
        return max(round(real * min(self.factor, 1)), len(VARIETIES))

    @property
    def asked(self) -> int:
        """The recordings that `count` questions are about."""
        return self.count // data.QUESTIONS_A_RECORDING


@dataclass(frozen=True)
class Job:
    real: int
    unit: str
    write_inputs: Callable[[Case], None]
    work: Callable[[Case], int]  # gives how many units it got through


def write_clips(case: Case) -> None:
    data.write_clips(case.folder / "clips", case.fixed(CLIPS))


def mixtures(case: Case) -> int:
    mixing = MixtureParams(
        counts=dict.fromkeys((2, 3, 4), case.count // 3),
        clip_seconds=(5, 50),
        quieter_db=(0, 15),
        silent_face_share=0.1,
        distinct_speakers=True,
    )
    part = PartParams(datasets=["clips"], mixtures=mixing)
    write_set(case.folder / "set", SetParams(parts={"all": part}), case.folder, seed=0)
    stored = TrainingSet(case.folder / "set", case.folder)
    examples = Mixtures(stored.recordings("all"), stored.recipes("all"))
    stream = draws(np.array(examples.seconds), BATCH_SECONDS, seed=0)
    dealt = sum(len(draw.items) for draw in takewhile(lambda draw: not draw.epoch, stream))
    return len(examples.recipes) * dealt // len(examples.seconds)


def write_labels(case: Case) -> None:
    data.write_label_folder(case.folder / "raw", case.count, "train")


def labels(case: Case) -> int:
    recordings = SourceParams(reader="mlcslm", path=case.folder / "raw").read()
    write_manifest(case.folder / MANIFEST, recordings)
    return len(recordings)


def write_datasets(case: Case) -> None:
    data.write_conversations(case.folder / "train", case.count, "train")
    data.write_conversations(case.folder / "dev", case.fixed(HELD_OUT), "dev")


def suites(case: Case) -> int:
    datasets = [Dataset(case.folder / "train")]
    outcomes = run_suites(chain(recording_suites(datasets), mlcslm_suites(datasets)))
    return datasets[0].summary.recordings * all(outcome.passed for outcome in outcomes)


def leaked_words(case: Case) -> int:
    train, dev = Dataset(case.folder / "train"), Dataset(case.folder / "dev")
    guard([train, dev], LeakParams())
    Lineage.joined([Lineage.of(train)]).write(case.folder)
    lineage = Lineage.read(case.folder)
    lineage.require_unseen(dev, "model")
    return len(lineage.content)


def leaked_sound(case: Case) -> int:
    """The prints are made as they are needed, since the real ones fill 5.7 GB."""
    index = SoundIndex(data.fingerprints(range(case.fixed(HELD_OUT)), seed=0))
    everyone, step = range(case.count), CHUNK // len(data.fingerprints(range(1), seed=0))
    chunks = (data.fingerprints(everyone[n : n + step], seed=1) for n in everyone[::step])
    return case.count - len(index.shared(chunks))


def write_pool(case: Case) -> None:
    files = {split: str(case.folder / f"{split}.jsonl") for split in ("dev", "eval")}
    data.Asking("dev", 6).write_file(Path(files["dev"]), case.fixed(HELD_OUT))
    data.Asking("eval", 13, 0.7).write_file(Path(files["eval"]), 2 * case.fixed(HELD_OUT))
    data.Asking("train", 6).write_pool(case.folder / "pool", case.asked)
    write_json(case.folder / "params.yaml", {"out": case.folder, "qa": {"questions": files}})


def pool(case: Case) -> int:
    pools, read = Pools(ParamsFile(case.folder / "params.yaml")), Pool.read(case.folder / "pool")
    questions = pools.held_out.without_matches(read.questions)
    pools.store("stored", replace(read, questions=questions))
    return len(questions)


class Lengthener:
    """Stands in for the LLM, at next to no cost. It writes English only."""

    name = "lengthener"

    def __init__(self) -> None:
        self.rng = random.Random(0)
        self.words = " ".join(data.sentence(12, self.rng) for _ in range(5000))

    def rewrite(self, requests: Sequence[Rewrite]) -> list[Question | None]:
        def option(chars: int) -> str:
            start = self.rng.randrange(len(self.words) - 2 * chars)
            return self.words[start : start + chars + self.rng.randint(-9, 9)]

        return [
            replace(one.question, options=tuple(option(one.option_chars or 0) for _ in range(4)))
            for one in requests
        ]


def matching(case: Case) -> int:
    pools, read = Pools(ParamsFile(case.folder / "params.yaml")), Pool.read(case.folder / "pool")
    target = Distribution.of(pools.evaluation, lambda recording: language_of(recording) or "en")
    settings = MatchedParams(pool="pool", rewriter=Lengthener.name)
    matcher = Matcher(read, target, pools.held_out, settings, seed=0)
    return len(matcher.matched(Lengthener())) - len(matcher.added)


def write_answered(case: Case) -> None:
    data.Asking("dev", 6).write_file(case.folder / "questions.jsonl", case.asked)
    data.write_letters(case.folder / "answers.txt", case.asked, "dev")


def score_qa(case: Case) -> int:
    questions = read_questions(case.folder / "questions.jsonl")
    scores = qa.score_answers(questions, read_answers(case.folder / "answers.txt"))
    return len(questions) - len(scores.missing)


def write_transcribed(case: Case) -> None:
    write_labels(case)
    data.write_hypotheses(case.folder / "heard.stm", case.count, "train")


def score_tcpmer(case: Case) -> int:
    said, heard = read_labels(case.folder / "raw"), read_transcripts(case.folder / "heard.stm")
    scores = tcpmer.score_transcripts(said, heard)
    return len(scores.recordings) - len(scores.missing)


def write_meetings(case: Case) -> None:
    data.write_meetings(case.folder / "labels", case.folder / "answers", case.count)


def score_mcorec(case: Case) -> int:
    scores = from_files.score_mcorec(case.folder / "labels", case.folder / "answers")
    return len({speaker.recording for speaker in scores.speakers})


JOBS = {
    "mixtures": Job(MIXTURES, "mixtures", write_clips, mixtures),
    "labels": Job(RECORDINGS, "recordings", write_labels, labels),
    "suites": Job(RECORDINGS, "recordings", write_datasets, suites),
    "leaked-words": Job(RECORDINGS, "recordings", write_datasets, leaked_words),
    "leaked-sound": Job(RECORDINGS, "recordings", lambda _: None, leaked_sound),
    "pool": Job(QUESTIONS, "questions", write_pool, pool),
    "matching": Job(FILTERED, "questions", write_pool, matching),
    "score-qa": Job(QUESTIONS, "questions", write_answered, score_qa),
    "score-tcpmer": Job(HELD_OUT, "recordings", write_transcribed, score_tcpmer),
    "score-mcorec": Job(25, "recordings", write_meetings, score_mcorec),
}
