"""Answering the dev questions, from recordings or from silence. A crash loses one recording."""

import shutil
import sys
import time
from pathlib import Path

import numpy as np
import torch

from manyvoices.core.clock import to_samples
from manyvoices.core.errors import InputError, some_of
from manyvoices.core.files import digest_of, digest_of_files, read_json, write_json
from manyvoices.core.params import ParamsFile
from manyvoices.core.progress import progress
from manyvoices.core.questions import Answer, Question
from manyvoices.corpora.dataset import Dataset
from manyvoices.formats.questions import read_questions
from manyvoices.qa.answer_sheet import AnswerSheet
from manyvoices.qa.answering import ModelAnswerer
from manyvoices.qa.checkpoint import Description, load_answerer
from manyvoices.qa.encodings import Encodings
from manyvoices.qa.examples import cut_recordings, samples_of
from manyvoices.qa.model_params import AnswerParams
from manyvoices.quality.lineage import Lineage
from manyvoices.stages import qa_params
from manyvoices.stages.layout import Layout
from manyvoices.stages.qa_params import CORPUS, ENCODINGS, TRACK
from manyvoices.training.params import ComputeParams


def answer_dev(
    params: ParamsFile,
    name: str,
    model: str,
    settings: AnswerParams,
    silence: qa_params.SilenceParams | None = None,
) -> None:
    layout, file = Layout.of(params, TRACK), params.get(f"{TRACK}.questions.dev", Path)
    dev = Dataset(Layout.of(params, CORPUS).data / params.get(f"{TRACK}.report_on", str))
    asked = _by_recording(read_questions(file), dev, file)
    section = qa_params.SILENCES if silence else qa_params.ANSWERS
    Lineage.read(layout.models / model).require_unseen(dev, model)

    answerer = _answerer(params, layout, model, settings)
    recordings = [one for one in dev.recordings if one.id in asked]
    fixed = to_samples(silence.seconds) if silence and silence.seconds else None
    lengths = {one.id: fixed or samples_of(one) for one in recordings}
    answerer.require_room((one, count, asked[one]) for one, count in lengths.items())
    cut = cut_recordings(answerer.backbone, lengths)

    code = params.get("out", Path) / "code" / ("qa_silence" if silence else "qa_answer")
    inputs = digest_of_files(code, file, *sorted((layout.models / model).glob("model.*")))
    attempts = layout.resume / f"{section}-{name}"
    journal = attempts / digest_of([inputs, dev.summary.digest, settings, silence])
    kept = {one.id: journal / f"{number}.json" for number, one in enumerate(recordings)}
    waiting = [one for one in recordings if not kept[one.id].exists()]
    failed, start = [], time.perf_counter()
    for recording in progress(waiting, f"Answering {name}"):
        if silence:
            samples = np.zeros(lengths[recording.id], np.float32)
        else:
            samples = dev.media.audio(recording, 0, recording.frames)
        try:
            write_json(kept[recording.id], answerer.answer(samples, asked[recording.id]))
        except (MemoryError, torch.OutOfMemoryError):
            failed.append(f"{recording.id} ({recording.duration:.0f} s)")
    if failed:
        raise InputError(
            f"Ran out of memory on {some_of(failed)}. The other answers are kept, and the next run "
            "tries only these. Free some memory, or use a larger device."
        )
    if count := sum(len(asked[one.id]) for one in waiting):
        each = 1000 * (time.perf_counter() - start) / count
        print(f"Answered {count} questions in {each:.0f} ms each.", file=sys.stderr)

    answers = {
        one: dict(zip((q.id for q in asked[one]), read_json(path, list[Answer]), strict=True))
        for one, path in kept.items()
    }
    taught = layout.models / model / qa_params.TAUGHT
    funnel = read_json(taught, qa_params.Taught).funnel if taught.exists() else {}
    AnswerSheet(model, settings, answers, cut, funnel).write(layout.root / section / f"{name}.json")
    shutil.rmtree(attempts)


def _by_recording(questions: list[Question], dev: Dataset, file: Path) -> dict[str, list[Question]]:
    asked: dict[str, list[Question]] = {}
    for question in questions:
        asked.setdefault(question.recording, []).append(question)
    if absent := sorted(asked.keys() - {recording.id for recording in dev.recordings}):
        raise InputError(
            f"{file} asks about {some_of(map(repr, absent))}, which dataset {dev.name} lacks. Its "
            f"ids look like {dev.recordings[0].id}. Mend the file, or {TRACK}.report_on."
        )
    return asked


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
