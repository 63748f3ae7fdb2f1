"""Answers the dev questions from silence, with the ablation that will be registered."""

from manyvoices.core.params import ParamsFile
from manyvoices.qa.answer_sheet import AnswerSheet
from manyvoices.scoring.qa import score_answers
from manyvoices.stages.layout import Layout
from manyvoices.stages.qa_answering import answer_dev
from manyvoices.stages.qa_dev import dev_dataset, dev_questions
from manyvoices.stages.qa_params import TRACK, AblationParams, SilenceParams


def run(params: ParamsFile, name: str) -> None:
    layout, metric = Layout.of(params, TRACK), params.get(f"{TRACK}.rank_by", list[str])[0]
    questions = dev_questions(params, dev_dataset(params))
    ablations = params.get(f"{TRACK}.ablations", dict[str, AblationParams]).values()
    sheets = [AnswerSheet.read(one.file(layout)) for one in ablations if not one.control]
    best = max(sheets, key=lambda one: score_answers(questions, one.by_key).metrics[metric].value)
    silence = params.get(f"{TRACK}.silences.{name}", SilenceParams)
    answer_dev(params, name, best.model, best.answering, silence)
