"""The longform track's section of the report."""

from typing import Any

from manyvoices.core.files import read_json
from manyvoices.core.params import ParamsFile
from manyvoices.corpora.dataset import Dataset
from manyvoices.formats.seglst import read_seglst
from manyvoices.report.alignment import longform_lanes
from manyvoices.report.breakdowns import by_column
from manyvoices.report.timeline import WORST, timeline
from manyvoices.scoring.normalisers import load_normaliser
from manyvoices.scoring.tcpmer import OTHER
from manyvoices.stages.layout import Layout
from manyvoices.stages.mlcslm_params import CORPUS
from manyvoices.stages.sections import SectionWriter


def run(params: ParamsFile) -> None:
    section = SectionWriter(params, "longform")
    has_varieties = all(row["variety"] != OTHER for row in section.best.rows)
    unlabelled: dict[str, Any] = {}
    for name in params.get(f"{CORPUS}.sets", dict[str, Any]):
        measured = read_json(Layout.of(params, CORPUS).metrics / f"{name}.json", dict[str, Any])
        unlabelled |= measured["unlabelled_speech"]
    language = "variety" if has_varieties else "language"
    section.write(
        breakdowns=[
            by_column(section.results, "pooled", language, "language"),
            by_column(section.results, "pooled", "speakers", "number of speakers"),
        ],
        worst=_worst(section, params.get("longform.normaliser", str)),
        unlabelled=unlabelled,
    )


def _worst(section: SectionWriter, normaliser: str) -> list[dict[str, Any]]:
    best, normalise = section.best, load_normaliser(normaliser)
    recordings = {one.id: one for one in Dataset(section.data / best.split).recordings}
    heard = read_seglst(section.layout.results / best.ablation / best.split / "hyp.json")
    worst = []
    for row in sorted(best.rows, key=lambda row: -row["errors"] / row["tokens"])[:WORST]:
        recording = recordings[row["recording"]]
        lanes = longform_lanes(recording, heard.get(recording.id, ()), normalise)
        worst.append({"score": row, "timeline": timeline(recording.duration, lanes)})
    return worst
