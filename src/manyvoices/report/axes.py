"""The scale of a plot that is drawn inside a table's rows."""

from collections.abc import Iterable
from dataclasses import dataclass

from matplotlib.ticker import MaxNLocator

from manyvoices.scoring.intervals import Estimate

LEAST_SPAN = 0.01
MARGIN = 5  # percent of the width at each end, for the outermost marks and labels


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: list[float]

    @classmethod
    def around(cls, points: Iterable[Estimate | float], steps: int = 5) -> "Axis":
        values = [
            value
            for one in points
            for value in ((one.value, one.low, one.high) if isinstance(one, Estimate) else (one,))
            if value is not None
        ]
        low = min(values)
        high = max(*values, low + LEAST_SPAN)
        found = MaxNLocator(steps, steps=[1, 2, 5, 10]).tick_values(low, high)
        ticks = (round(float(tick), 9) + 0.0 for tick in found)  # the sum turns -0 into 0
        slack = 0.03 * (high - low)  # within the margin
        return cls(low, high, [tick for tick in ticks if low - slack <= tick <= high + slack])

    def at(self, value: float) -> str:
        share = (value - self.low) / (self.high - self.low)
        return f"{MARGIN + (100 - 2 * MARGIN) * share:.1f}%"
