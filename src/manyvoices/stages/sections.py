"""What the stages that write a track's section of the report share."""

from dataclasses import dataclass
from typing import Any

from manyvoices.core.params import ParamsFile
from manyvoices.corpora.dataset import DatasetParams
from manyvoices.report.axes import Axis
from manyvoices.report.curves import curve_charts
from manyvoices.report.funnel import intake
from manyvoices.report.page import render_section
from manyvoices.scoring.intervals import Estimate
from manyvoices.simulation.sets import PartParams, SetParams
from manyvoices.stages.layout import AVERAGED, Layout
from manyvoices.stages.mlcslm_params import CORPUS, PART, WholeSetParams
from manyvoices.stages.ranking import errors
from manyvoices.stages.report import section_file
from manyvoices.stages.tables import Table, tables
from manyvoices.tracking.comparison import HIGHER_IS_BETTER
from manyvoices.training.history import read_history


@dataclass(frozen=True)
class Panel:
    """The scales of one metric's table."""

    values: Axis
    differences: Axis | None


class SectionWriter:
    def __init__(self, params: ParamsFile, track: str, corpus: str = CORPUS) -> None:
        self.params, self.track, self.corpus = params, track, corpus
        self.layout, self.data = Layout.of(params, track), Layout.of(params, corpus).data
        [self.table] = tables(params, track)
        metric = self.table.ranked_by or self.table.metrics[0]
        results = [row.result for row in self.table.rows]
        self.best = min(
            results, key=lambda one: (one.control, errors(track, metric, one.values), one.ablation)
        )
        self.results = [self.best, *(result for result in results if result is not self.best)]
        named = (result.settings["model"] for result in self.results)
        self.models: list[str] = list(
            dict.fromkeys(name.removesuffix(f"/{AVERAGED}") for name in named if name)
        )

    def write(self, **content: Any) -> None:
        datasets = self.params.get(f"{self.corpus}.datasets", dict[str, DatasetParams])
        histories = {name: read_history(self.layout.models / name) for name in self.models}
        metrics = dict.fromkeys([*self.table.metrics, *self.best.metrics])
        render_section(
            self.track,
            self.table.profile,
            table=self.table,
            best=self.best,
            panels={metric: _panel(self.table, metric) for metric in metrics},
            higher_is_better=HIGHER_IS_BETTER,
            intakes={name: intake(self.data / name, one) for name, one in datasets.items()},
            sets=self._sets(),
            curves=curve_charts(histories),
            **content,
        ).write(section_file(self.params, self.track))

    def _sets(self) -> dict[str, dict[str, PartParams]]:
        if self.corpus == CORPUS:
            whole = self.params.get(f"{CORPUS}.sets", dict[str, WholeSetParams])
            return {name: {PART: PartParams(datasets=one.datasets)} for name, one in whole.items()}
        sets = self.params.get(f"{self.corpus}.sets", dict[str, SetParams])
        return {name: one.parts for name, one in sets.items()}


def _panel(table: Table, metric: str) -> Panel:
    values: list[Estimate | float] = []
    changes: list[Estimate | float] = []
    for row in table.rows:
        for points, found, spreads in (
            (values, row.result.metrics, row.spreads),
            (changes, row.differences, row.difference_spreads),
        ):
            points += [found[metric]] if metric in found else []
            points += spreads[metric].by_seed.values() if metric in spreads else []
    values += [one.metrics[metric] for one in table.published if metric in one.metrics]
    return Panel(Axis.around(values), Axis.around([0, *changes], 4) if changes else None)
