"""The qa track's section of the report."""

from pathlib import Path
from typing import Any

from manyvoices.core.files import read_json
from manyvoices.core.params import ParamsFile, checked
from manyvoices.core.questions import Answer
from manyvoices.corpora.dataset import Dataset
from manyvoices.formats.questions import read_questions
from manyvoices.report.alignment import Lane
from manyvoices.report.breakdowns import Breakdown, by_column, by_facet
from manyvoices.report.funnel import pool_funnels
from manyvoices.report.timeline import WORST, timeline
from manyvoices.scoring.qa import FACETS, UNKNOWN, Part
from manyvoices.stages.sections import SectionWriter


def run(params: ParamsFile) -> None:
    section = SectionWriter(params, "qa")
    section.write(
        breakdowns=[
            by_column(section.results, "accuracy", "language", "language of the recording"),
            by_column(section.results, "accuracy", "speakers", "number of speakers"),
            *_by_facets(section),
        ],
        worst=_worst(section, params.get("qa.questions.dev", Path)),
        funnels=pool_funnels(result.settings["funnel"] for result in section.results),
    )


def _by_facets(section: SectionWriter) -> list[Breakdown]:
    parts: dict[str, dict[str, dict[str, Part]]] = {facet: {} for facet in FACETS}
    for result in section.results:
        file = section.layout.results / result.ablation / "artifacts/breakdown.json"
        stored = read_json(file, dict[str, Any])
        for facet, found in parts.items():
            found[result.ablation] = checked(stored[facet], dict[str, Part], file)
    breakdowns = (by_facet(found, f"{facet} of the question") for facet, found in parts.items())
    return [one for one in breakdowns if list(one.sizes) != [UNKNOWN]]


def _worst(section: SectionWriter, file: Path) -> list[dict[str, Any]]:
    best, questions = section.best, read_questions(file)
    recordings = {one.id: one for one in Dataset(section.data / best.split).recordings}
    stored = section.layout.results / best.ablation / "artifacts/answers.json"
    answers = read_json(stored, dict[str, dict[str, Answer]])
    worst = []
    for row in sorted(best.rows, key=lambda row: row["accuracy"])[:WORST]:
        recording = recordings[row["recording"]]
        given = answers[recording.id]
        asked = ((one, given[one.id]) for one in questions if one.recording == recording.id)
        wrong = [(one, answer) for one, answer in asked if answer.choice != one.answer]
        lanes = [Lane(s.name, None, recording.said_by(s.name), (), []) for s in recording.speakers]
        worst.append(
            {
                "score": row,
                "wrong": sorted(wrong, key=lambda pair: -(pair[1].confidence or 0)),
                "timeline": timeline(recording.duration, lanes),
            }
        )
    return worst
