"""A question file in the challenge's format, for dev or evaluation recordings that have none."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle, islice
from random import Random

from manyvoices.core.errors import InputError
from manyvoices.core.params import ParamsFile
from manyvoices.core.questions import Question
from manyvoices.core.varieties import spoken_in
from manyvoices.corpora.dataset import Dataset
from manyvoices.corpora.references import read_references
from manyvoices.formats.questions import write_dev_questions, write_eval_questions
from manyvoices.qa.generator import Rewrite, Subject
from manyvoices.qa.measured import MeasuredGenerator
from manyvoices.qa.pool_params import MeasuredParams, WrittenParams
from manyvoices.qa.wordings import WordingRewriter
from manyvoices.stages.layout import Layout
from manyvoices.stages.mlcslm_params import CORPUS


def run(params: ParamsFile, name: str) -> None:
    settings, seed = params.get(f"qa.written.{name}", WrittenParams), params.get("seed", int)
    dataset = Dataset(Layout.of(params, CORPUS).data / settings.dataset)
    if (role := dataset.summary.role) == "train":
        raise InputError(
            f"qa.written.{name} needs held-out data, but {dataset.name} is trained on."
        )
    labels, language = read_references(settings.labels), params.get("qa.questions.language", str)
    subjects = [
        Subject(
            replace(one, transcript=labels.get(one.id)),
            dataset.media,
            spoken_in(one) or language,
        )
        for one in dataset.recordings
    ]
    measured = params.get(f"qa.generators.{settings.generator}", MeasuredParams)
    questions = MeasuredGenerator(measured, seed).generate(subjects).questions
    if settings.languages or settings.option_chars:
        questions = _reworded(questions, settings, Random(seed))
    write = write_dev_questions if role == "dev" else write_eval_questions
    write(Layout.of(params, "qa").root / "questions" / f"{name}.jsonl", questions)
    print(f"{len(questions)} questions on {len(subjects)} recordings")


def _reworded(questions: Sequence[Question], params: WrittenParams, rng: Random) -> list[Question]:
    languages = [question.language or "" for question in questions]
    if params.languages:
        languages = list(islice(cycle(Counter(params.languages).elements()), len(questions)))
        rng.shuffle(languages)
    requests = [
        Rewrite(question, language, params.option_chars)
        for question, language in zip(questions, languages, strict=True)
    ]
    pairs = zip(WordingRewriter().rewrite(requests), languages, strict=True)
    return [replace(question, language=language) for question, language in pairs if question]
