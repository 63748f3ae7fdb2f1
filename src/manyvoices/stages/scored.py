"""What every score stage does with its scores."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from manyvoices.core.files import write_json
from manyvoices.core.params import ParamsFile
from manyvoices.core.varieties import language_of
from manyvoices.corpora.dataset import Dataset
from manyvoices.scoring.intervals import Groups, estimates
from manyvoices.stages.layout import Layout
from manyvoices.tracking.results import Result


@dataclass(frozen=True)
class Scored:
    track: str
    ablation: str
    control: bool
    dev: Dataset
    normaliser: str
    tallies: dict[str, Groups]
    rows: Iterable[Mapping[str, Any]]  # each names its `recording`
    settings: dict[str, Any]
    split_digest: str | None = None  # where more than `dev` was scored against
    cleaned_digest: str | None = None
    language: str = "unknown"  # of the recordings that state none
    counts: dict[str, Any] = field(default_factory=dict)  # DVC shows them beside the metrics

    def store(self, params: ParamsFile, folder: Path) -> None:
        """The result goes into `folder`, and its metrics where DVC reads them."""
        facets = {
            one.id: {
                "language": one.language or language_of(one.id) or self.language,
                "speakers": len(one.speakers),
            }
            for one in self.dev.recordings
        }
        result = Result(
            track=self.track,
            ablation=self.ablation,
            control=self.control,
            split=self.dev.name,
            split_digest=self.split_digest or self.dev.summary.digest,
            normaliser=self.normaliser,
            metrics=estimates(self.tallies),
            rows=[{**row, **facets[row["recording"]]} for row in self.rows],
            settings=self.settings,
            tallies=self.tallies,
            cleaned_digest=self.cleaned_digest,
            subset=params.tree.get("subset"),
        )
        result.write(folder)
        metrics = Layout.of(params, self.track).metrics / f"{self.ablation}.json"
        write_json(metrics, result.values | self.counts)
