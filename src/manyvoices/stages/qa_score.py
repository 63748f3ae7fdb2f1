"""Scores one ablation's answers, and writes them as the challenge takes them."""

from dataclasses import asdict
from pathlib import Path

from manyvoices.core.files import digest_of, digest_of_files, whole_folder, write_json
from manyvoices.core.params import ParamsFile
from manyvoices.formats.answers import write_answers
from manyvoices.qa.answer_sheet import AnswerSheet
from manyvoices.scoring.qa import score_answers
from manyvoices.stages.layout import Layout
from manyvoices.stages.qa_dev import dev_dataset, dev_questions
from manyvoices.stages.qa_params import TRACK, AblationParams
from manyvoices.stages.scored import Scored


def run(params: ParamsFile, name: str) -> None:
    layout, file = Layout.of(params, TRACK), params.get(f"{TRACK}.questions.dev", Path)
    ablation = params.get(f"{TRACK}.ablations.{name}", AblationParams)
    dev = dev_dataset(params)
    questions, sheet = dev_questions(params, dev), AnswerSheet.read(ablation.file(layout))
    answers = sheet.by_key
    scores = score_answers(questions, answers)
    scored = Scored(
        track=TRACK,
        ablation=name,
        control=ablation.control,
        dev=dev,
        split_digest=digest_of([dev.summary.digest, digest_of_files(file)]),
        normaliser="none",
        tallies=scores.tallies,
        rows=[row | {"cut": row["recording"] in sheet.cut} for row in scores.rows],
        settings={
            "model": sheet.model,
            "system": asdict(sheet.answering),
            "unreadable": len(scores.unreadable),
            "cut_recordings": len(sheet.cut),
            "funnel": sheet.funnel,
        },
    )
    with whole_folder(layout.results / name) as folder:
        scored.store(params, folder)
        in_order = [answers[question.key] for question in questions]
        write_answers(folder / dev.name / "answers.txt", questions, in_order)
        letters = {"predicted": scores.predicted, "correct": scores.expected}
        write_json(folder / "artifacts/breakdown.json", {**scores.breakdown, "letters": letters})
        write_json(folder / "artifacts/answers.json", sheet.answers)
        write_json(folder / "artifacts/funnel.json", sheet.funnel)
