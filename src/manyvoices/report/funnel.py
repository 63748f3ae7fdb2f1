"""What became of the data: recordings from corpus to dataset, and questions from step to step."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from manyvoices.corpora.dataset import Dataset, DatasetParams, Summary
from manyvoices.corpora.subset import read_left_out


@dataclass(frozen=True)
class Intake:
    params: DatasetParams
    excluded: int
    left_out: int  # by a subset
    kept: Summary

    @property
    def read(self) -> int:
        return self.excluded + self.left_out + self.kept.recordings


@dataclass(frozen=True)
class PoolStep:
    name: str
    questions: int
    added: int
    dropped: dict[str, int]  # by cause


def intake(folder: Path, params: DatasetParams) -> Intake:
    left_out = read_left_out(folder)
    excluded = set(params.exclude) - left_out
    return Intake(params, len(excluded), len(left_out), Dataset(folder).summary)


def pool_funnels(funnels: Iterable[Mapping[str, float]]) -> list[list[PoolStep]]:
    """From pools' flat metrics, without any funnel that is only the start of another."""
    found: list[list[PoolStep]] = []
    for steps in sorted(map(_steps, funnels), key=len, reverse=True):
        if steps and all(steps != longer[: len(steps)] for longer in found):
            found.append(steps)
    return found


def _steps(flat: Mapping[str, float]) -> list[PoolStep]:
    def dropped(prefix: str) -> dict[str, int]:
        return {k.removeprefix(prefix): round(n) for k, n in flat.items() if k.startswith(prefix)}

    return [
        PoolStep(
            name,
            round(flat[f"{name}.questions"]),
            round(flat[f"{name}.added"]),
            dropped(f"{name}.dropped."),
        )
        for name in dict.fromkeys(key.partition(".")[0] for key in flat)
    ]
