"""A model's measured fusions, as a chart and a map of its visual-layer weights."""

from dataclasses import dataclass

from manyvoices.report.charts import Chart, Line, chart
from manyvoices.report.gates import Gates

FAINTEST_SCALE = 0.25  # so that weights which never left their even start do not look distinct


@dataclass(frozen=True)
class DepthView:
    gates: Gates
    depths: list[int]
    chart: Chart
    tints: list[list[float]]  # by depth and visual state: -1 to 1, and 0 for an even weight


def depth_view(model: str, gates: Gates) -> DepthView:
    depths = [gates.first_depth + index for index in range(len(gates.depths))]
    band = ([one.low for one in gates.depths], [one.high for one in gates.depths])
    lines = [Line("mean", depths, [one.mean for one in gates.depths], band)]
    for label, values in (
        ("while talking", [one.talking for one in gates.depths]),
        ("while silent", [one.silent for one in gates.depths]),
        ("bias alone", [one.from_bias for one in gates.depths]),
    ):
        if known := [value for value in values if value is not None]:
            lines.append(Line(label, depths, known))
    measure = "change from the lips" if gates.variant == "film" else "lips' share, 1 - g"

    excess = [[w * len(one.layer_weights) - 1 for w in one.layer_weights] for one in gates.depths]
    scale = max(FAINTEST_SCALE, *(abs(value) for row in excess for value in row))
    return DepthView(
        gates,
        depths,
        chart(model, lines, "encoder layer", measure, from_zero=True),
        [[value / scale for value in row] for row in excess],
    )
