"""The data that has reached a checkpoint's parameters, through all of its ancestors."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.files import read_versioned, write_json
from manyvoices.corpora.dataset import Dataset

FORMAT = 1
FILE = "lineage.json"


@dataclass(frozen=True)
class Lineage:
    datasets: dict[str, str] = field(default_factory=dict)  # name: digest
    external: list[str] = field(
        default_factory=list
    )  # published checkpoints, whose data is unknown
    content: list[str] = field(default_factory=list)  # digests of each recording's sound
    format: int = FORMAT

    @classmethod
    def of(cls, dataset: Dataset) -> "Lineage":
        """The only way for data to enter a lineage, so the place where its role is enforced."""
        summary = dataset.summary
        if summary.role != "train":
            raise InputError(
                f"Dataset {dataset.name} has the role {summary.role}, so it may not be trained on. "
                "Take it out of the training set."
            )
        return cls({dataset.name: summary.digest}, [], sorted(set(summary.content) - {""}))

    @classmethod
    def joined(cls, parents: Iterable["Lineage"]) -> "Lineage":
        parents = list(parents)
        return cls(
            dict(sorted(item for parent in parents for item in parent.datasets.items())),
            sorted({name for parent in parents for name in parent.external}),
            sorted({digest for parent in parents for digest in parent.content}),
        )

    @classmethod
    def read(cls, folder: Path) -> "Lineage":
        return read_versioned(folder / FILE, cls, FORMAT)

    def write(self, folder: Path) -> None:
        write_json(folder / FILE, self)

    def require_unseen(self, dataset: Dataset, model: str) -> None:
        seen = set(self.content)
        pairs = zip(dataset.stream(), dataset.summary.content, strict=True)
        if leaked := [recording.id for recording, digest in pairs if digest in seen]:
            raise InputError(
                f"{model}, or a checkpoint that it started from, was trained on {some_of(leaked)} "
                f"of {dataset.name}. Score it on other data, or train it again without them."
            )
