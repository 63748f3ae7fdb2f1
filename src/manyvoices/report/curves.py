"""Training curves, with each phase drawn once however many models descend from it."""

from collections.abc import Mapping, Sequence

from manyvoices.core.errors import some_of
from manyvoices.core.files import digest_of
from manyvoices.report.charts import DASHES, Chart, Line, chart
from manyvoices.training.history import Phase


def curve_charts(histories: Mapping[str, Sequence[Phase]]) -> list[Chart]:
    """From each model's history: a chart for each phase and curve, with a line for each run."""
    runs: dict[tuple[str, str], dict[str, tuple[list[tuple[int, float]], list[str]]]] = {}
    for model, phases in histories.items():
        for phase in phases:
            for name, points in phase.curves.items():
                same = runs.setdefault((phase.name, name), {})
                same.setdefault(digest_of(points), (points, []))[1].append(model)

    charts = []
    for (phase_name, name), found in runs.items():
        lines = [
            Line(some_of(models, 4), [step for step, _ in points], [value for _, value in points])
            for points, models in found.values()
        ]
        for first in range(0, len(lines), len(DASHES)):
            some = lines[first : first + len(DASHES)]
            charts.append(chart(phase_name, some, "optimiser step", name.replace("_", " ")))
    return charts
