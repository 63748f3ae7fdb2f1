"""Answers the dev questions from silence, with the ablation that will be registered."""

from pathlib import Path

from manyvoices.core.params import ParamsFile
from manyvoices.formats.questions import read_questions
from manyvoices.qa.answer_sheet import AnswerSheet
from manyvoices.scoring.qa import score_answers
from manyvoices.stages.layout import Layout
from manyvoices.stages.qa_answering import answer_dev
from manyvoices.stages.qa_params import TRACK, AblationParams, SilenceParams


def run(params: ParamsFile, name: str) -> None:
    layout, metric = Layout.of(params, TRACK), params.get(f"{TRACK}.rank_by", list[str])[0]
    questions = read_questions(params.get(f"{TRACK}.questions.dev", Path))
    ablations = params.get(f"{TRACK}.ablations", dict[str, AblationParams]).values()
    sheets = [AnswerSheet.read(one.file(layout)) for one in ablations if not one.control]
    best = max(sheets, key=lambda one: score_answers(questions, one.by_key).metrics[metric].value)
    silence = params.get(f"{TRACK}.silences.{name}", SilenceParams)
    answer_dev(params, name, best.model, best.answering, silence)
