"""Writes the first pool of questions on a training set."""

from collections import Counter

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.params import ParamsFile
from manyvoices.core.varieties import spoken_in
from manyvoices.qa.generator import CATEGORIES, Generator, Subject
from manyvoices.qa.llm_params import LlmGeneratorParams
from manyvoices.qa.measured import MeasuredGenerator
from manyvoices.qa.pool import Pool, Step
from manyvoices.qa.pool_params import GeneratedParams, MeasuredParams
from manyvoices.quality.lineage import Lineage
from manyvoices.simulation.sets import TrainingSet
from manyvoices.stages.layout import Layout
from manyvoices.stages.mlcslm_params import CORPUS, PART
from manyvoices.stages.qa_pools import Pools, with_llm


def run(params: ParamsFile, name: str) -> None:
    settings, pools = params.get(f"qa.generated.{name}", GeneratedParams), Pools(params)
    corpus = Layout.of(params, CORPUS)
    source = TrainingSet(corpus.sets / settings.set, corpus.data)
    subjects = [
        Subject(recording, media, spoken_in(recording) or pools.files.language)
        for recording, media in source.recordings(PART)
    ]
    uses = Counter(subject.recording.id for subject in subjects)
    if twice := [recording for recording, count in uses.items() if count > 1]:
        raise InputError(
            f"Two datasets of the set {settings.set} have {some_of(twice)}, and questions name "
            "their recording by id. Rename one, or list it under its dataset's `exclude`."
        )

    generated = _generator(params, settings).generate(subjects)
    questions = pools.held_out.without_matches(generated.questions)
    dropped = {**generated.dropped, "like_held_out": len(generated.questions) - len(questions)}
    categories = Counter(question.category for question in questions)
    measures = {f"category.{category}": float(categories[category]) for category in CATEGORIES}
    step = Step("generated", len(questions), len(questions), dropped, measures)
    languages = {subject.recording.id: subject.language for subject in subjects}
    lineage = with_llm(Lineage.read(source.folder), params, f"qa.generators.{settings.generator}")
    pools.store(name, Pool(questions, (step,), languages, lineage))


def _generator(params: ParamsFile, settings: GeneratedParams) -> Generator:
    key = f"qa.generators.{settings.generator}"
    if params.get(f"{key}.kind", str) == "measured":
        seed = params.get("seed", int)
        return MeasuredGenerator(params.get(key, MeasuredParams), seed, settings.planted)

    from manyvoices.qa.llm_generator import LlmGenerator

    return LlmGenerator(params.get(key, LlmGeneratorParams), track="qa")
