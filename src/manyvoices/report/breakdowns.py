"""One metric by a property of the recordings or questions, for each ablation."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from manyvoices.report.axes import Axis
from manyvoices.scoring.intervals import Estimate
from manyvoices.scoring.qa import Part
from manyvoices.tracking.comparison import breakdown
from manyvoices.tracking.results import Result

MOST_GROUPS = 40


@dataclass(frozen=True)
class Breakdown:
    by: str
    metric: str
    unit: str  # what `sizes` counts
    sizes: Mapping[Any, int]
    estimates: Mapping[str, Mapping[Any, Estimate]]  # by ablation, the featured one first
    chance: Mapping[Any, float] = field(default_factory=dict)

    @property
    def featured(self) -> dict[Any, Estimate]:
        """Its largest groups, in their own order."""
        largest = dict(Counter(self.sizes).most_common(MOST_GROUPS))
        own = next(iter(self.estimates.values()))
        return {group: found for group, found in own.items() if group in largest}

    @property
    def axis(self) -> Axis:
        return Axis.around([0, *self.featured.values(), *self.chance.values()], 8)


def by_column(results: Sequence[Result], metric: str, column: str, by: str) -> Breakdown:
    sizes = Counter({row["recording"]: row[column] for row in results[0].rows}.values())
    estimates = {result.ablation: breakdown(result, metric, column) for result in results}
    return Breakdown(by, metric, "recording", sizes, estimates)


def by_facet(parts: Mapping[str, Mapping[str, Part]], by: str) -> Breakdown:
    """From each ablation's accuracy by one facet of the questions."""
    own = next(iter(parts.values()))
    return Breakdown(
        by,
        "accuracy",
        "question",
        {group: part.questions for group, part in own.items()},
        {name: {g: part.accuracy for g, part in some.items()} for name, some in parts.items()},
        {group: part.chance for group, part in own.items()},
    )
