"""The mcorec track's section of the report."""

from statistics import fmean
from typing import Any

from manyvoices.core.files import read_json
from manyvoices.core.params import ParamsFile
from manyvoices.corpora.dataset import Dataset
from manyvoices.formats.mcorec import read_answers
from manyvoices.quality.audit.findings import Report
from manyvoices.quality.audit.params import CleanParams
from manyvoices.quality.cleaning import FINDINGS
from manyvoices.report.alignment import mcorec_lanes
from manyvoices.report.breakdowns import by_column
from manyvoices.report.depths import depth_view
from manyvoices.report.gates import read_gates
from manyvoices.report.timeline import WORST, timeline
from manyvoices.stages.sections import SectionWriter


def run(params: ParamsFile) -> None:
    section = SectionWriter(params, "mcorec", corpus="mcorec")
    gates = read_gates(section.layout.root)
    cleaned = {
        name: {
            "source": settings.dataset,
            "kept": Dataset(section.data / name).summary,
            "audit": read_json(section.data / name / FINDINGS, Report),
        }
        for name, settings in params.get("mcorec.cleaned", dict[str, CleanParams]).items()
    }
    section.write(
        breakdowns=[
            by_column(section.results, "wer", "speakers", "number of speakers"),
            by_column(section.results, "conversation_f1", "speakers", "number of speakers"),
            by_column(section.results, "wer", "language", "language"),
        ],
        worst=_worst(section),
        cleaned=cleaned,
        fusions=[depth_view(name, gates[name]) for name in section.models if name in gates],
    )


def _worst(section: SectionWriter) -> list[dict[str, Any]]:
    best = section.best
    scores: dict[str, dict[str, Any]] = {}
    for row in best.rows:
        scores.setdefault(row["recording"], {})[row["speaker"]] = row

    def mean(recording: str, metric: str) -> float:
        return fmean(row[metric] for row in scores[recording].values())

    recordings = {one.id: one for one in Dataset(section.data / best.split).recordings}
    worst = []
    for name in sorted(scores, key=lambda name: -mean(name, "joint_error"))[:WORST]:
        recording, folder = recordings[name], section.layout.results / best.ablation / best.split
        answers = read_answers(folder / name, list(scores[name]))
        worst.append(
            {
                "recording": recording,
                "means": {metric: mean(name, metric) for metric in section.table.metrics},
                "conversations": _groups(
                    {one.name: one.conversation for one in recording.speakers}
                ),
                "grouped": _groups(dict(answers.conversations)),
                "timeline": timeline(
                    recording.duration, mcorec_lanes(recording, answers.transcript)
                ),
            }
        )
    return worst


def _groups(conversations: dict[str, int | None]) -> list[list[str]]:
    groups: dict[int | None, list[str]] = {}
    for speaker, conversation in conversations.items():
        groups.setdefault(conversation, []).append(speaker)
    return list(groups.values())
