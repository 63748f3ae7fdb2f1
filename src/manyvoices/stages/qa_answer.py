"""Answers the dev questions with one model."""

from manyvoices.core.params import ParamsFile
from manyvoices.qa.model_params import AnswerParams
from manyvoices.stages.qa_answering import answer_dev
from manyvoices.stages.qa_params import TRACK, AnswersParams


def run(params: ParamsFile, name: str) -> None:
    own = params.get(f"{TRACK}.answers.{name}", AnswersParams)
    settings = params.get(f"{TRACK}.answering.{own.answering}", AnswerParams)
    answer_dev(params, name, own.model, settings)
