"""The scale of a plot that is drawn inside a table's rows."""

from collections.abc import Iterable
from dataclasses import dataclass

from matplotlib.ticker import MaxNLocator

from manyvoices.scoring.intervals import Estimate

LEAST_SPAN = 0.01
MARGIN = 5  # percent of the width at each end, for marks and labels that lie on the last tick


@dataclass(frozen=True)
class Axis:
    ticks: list[float]

    @classmethod
    def around(cls, points: Iterable[Estimate | float], steps: int = 4) -> "Axis":
        values = [
            value
            for one in points
            for value in ((one.value, one.low, one.high) if isinstance(one, Estimate) else (one,))
            if value is not None
        ]
        low = min(values)
        locator = MaxNLocator(steps, steps=[1, 2, 2.5, 5, 10])
        ticks = locator.tick_values(low, max(*values, low + LEAST_SPAN))
        return cls([round(float(tick), 9) + 0.0 for tick in ticks])  # the sum turns -0 into 0

    def at(self, value: float) -> str:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return f"{MARGIN + (100 - 2 * MARGIN) * share:.1f}%"
