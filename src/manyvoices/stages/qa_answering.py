"""Answering the dev questions, from recordings or from silence."""

import sys
import time

import numpy as np

from manyvoices.core.clock import to_samples
from manyvoices.core.files import digest_of, read_json
from manyvoices.core.kept import Kept
from manyvoices.core.params import ParamsFile
from manyvoices.core.questions import Answer, Question, asked_of_each
from manyvoices.core.types import Recording
from manyvoices.qa.answer_sheet import AnswerSheet
from manyvoices.qa.answering import ModelAnswerer
from manyvoices.qa.checkpoint import Description, load_answerer
from manyvoices.qa.encodings import Encodings
from manyvoices.qa.examples import cut_recordings, samples_of
from manyvoices.qa.model_params import AnswerParams
from manyvoices.quality.lineage import Lineage
from manyvoices.stages import qa_params
from manyvoices.stages.each import each
from manyvoices.stages.layout import Layout
from manyvoices.stages.qa_dev import dev_dataset, dev_questions
from manyvoices.stages.qa_params import ENCODINGS, TRACK
from manyvoices.stages.recording_digests import recording_digests
from manyvoices.stages.sources import digest_of_sources
from manyvoices.training.params import ComputeParams
from manyvoices.training.ranks import is_writer


def answer_dev(
    params: ParamsFile,
    name: str,
    model: str,
    settings: AnswerParams,
    silence: qa_params.SilenceParams | None = None,
) -> None:
    layout, dev = Layout.of(params, TRACK), dev_dataset(params)
    asked = asked_of_each(dev_questions(params, dev))
    section = qa_params.SILENCES if silence else qa_params.ANSWERS
    Lineage.read(layout.models / model).require_unseen(dev, model)

    answerer = _answerer(params, layout, model, settings)
    recordings = [one for one in dev.recordings if one.id in asked]
    fixed = to_samples(silence.seconds) if silence and silence.seconds else None
    lengths = {one.id: fixed or samples_of(one) for one in recordings}
    answerer.require_room((one, count, asked[one]) for one, count in lengths.items())
    cut = cut_recordings(answerer.backbone, lengths)

    stage = "qa_silence" if silence else "qa_answer"
    sources = digest_of_sources(params, stage, layout.models / model)
    heard = recording_digests(dev)
    kept = Kept(
        layout.resume / f"{section}-{name}",
        [sources, settings, silence],
        dict[str, Answer],
        lambda one: digest_of([heard(one), asked[one]]),
    )
    answered: list[Question] = []

    def work(recording: Recording) -> dict[str, Answer]:
        if silence:
            samples = np.zeros(lengths[recording.id], np.float32)
        else:
            samples = dev.media.audio(recording, 0, recording.frames)
        questions = asked[recording.id]
        answered.extend(questions)
        found = answerer.answer(samples, questions)
        return {one.id: answer for one, answer in zip(questions, found, strict=True)}

    start = time.perf_counter()
    answers = each(kept, recordings, work, f"Answering {name}")
    if not is_writer():
        return
    if answered:
        pace = 1000 * (time.perf_counter() - start) / len(answered)
        print(f"Answered {len(answered)} questions in {pace:.0f} ms each.", file=sys.stderr)
    taught = layout.models / model / qa_params.TAUGHT
    funnel = read_json(taught, qa_params.Taught).funnel if taught.exists() else {}
    AnswerSheet(model, settings, answers, cut, funnel).write(layout.root / section / f"{name}.json")
    kept.release()


def _answerer(
    params: ParamsFile, layout: Layout, model: str, settings: AnswerParams
) -> ModelAnswerer:
    folder = layout.models / model
    answerer = load_answerer(folder, settings, params.get("compute", ComputeParams).device)
    if params.get(f"{TRACK}.keep_encodings", bool):
        root, description = layout.root / ENCODINGS, Description.read(folder)
        if encodings := Encodings.where_frozen(root, answerer.backbone, description):
            answerer.hear = encodings.hear
    return answerer
