"""Answers the dev questions from silence, with the ablation that will be registered."""

from manyvoices.core.params import ParamsFile
from manyvoices.qa.answer_sheet import AnswerSheet
from manyvoices.scoring.qa import score_answers
from manyvoices.stages.layout import Layout
from manyvoices.stages.qa_answering import answer_dev
from manyvoices.stages.qa_dev import dev_dataset, dev_questions
from manyvoices.stages.qa_params import TRACK, AblationParams, SilenceParams
from manyvoices.stages.ranking import errors


def run(params: ParamsFile, name: str) -> None:
    layout, metric = Layout.of(params, TRACK), params.get(f"{TRACK}.rank_by", list[str])[0]
    questions = dev_questions(params, dev_dataset(params))
    ablations = params.get(f"{TRACK}.ablations", dict[str, AblationParams])
    sheets = {n: AnswerSheet.read(x.file(layout)) for n, x in ablations.items() if not x.control}

    def place(ablation: str) -> tuple[float, ...]:
        metrics = score_answers(questions, sheets[ablation].by_key).metrics
        return errors(TRACK, metric, {key: one.value for key, one in metrics.items()})

    best = sheets[min(sorted(sheets), key=place)]
    silence = params.get(f"{TRACK}.silences.{name}", SilenceParams)
    answer_dev(params, name, best.model, best.answering, silence)
