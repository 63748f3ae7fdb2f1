"""The ablation tables as text, for a terminal of 100 columns."""

import textwrap
from collections.abc import Iterator, Sequence

from manyvoices.cli.output import percent, print_table
from manyvoices.stages.tables import Row, Table
from manyvoices.tracking.comparison import HIGHER_IS_BETTER, Difference, Spread

WIDTH = 100
SEEDS_A_LINE = 3
LEGEND = (
    "A difference is in points, from the row that an ablation is indented under. Intervals are "
    "95%, from resampling recordings; `unclear` means that the choice of recordings could explain "
    "the difference. * marks a control."
)


def print_tables(tables: Sequence[Table]) -> None:
    for table in tables:
        if table.rows or table.published:
            _say(_title(table))
            for metric in table.metrics:
                _print_metric(table, metric)
                _print_seeds(table, metric)
            _print_sources(table)
    if any(table.rows for table in tables):
        _say(LEGEND)


def _say(text: str) -> None:
    print(f"\n{textwrap.fill(text, WIDTH, break_on_hyphens=False)}")


def _title(table: Table) -> str:
    title = f"{table.track}, profile {table.profile}, on {table.split}"
    if table.normaliser not in (None, "none"):
        title += f", normaliser {table.normaliser}"
    if table.subset:
        title += f". SUBSET of {100 * table.subset:g}%: not comparable with a full run"
    return title


def _print_metric(table: Table, metric: str) -> None:
    rows = {row.ablation: row for row in table.rows if metric in row.result.metrics}
    published = [one for one in table.published if metric in one.metrics]
    figures: dict[tuple[str, str | None], list[str]] = {}
    for one in published:
        figure = f"{100 * one.metrics[metric]:.4g} {one.split}"
        figures.setdefault((one.system, one.ablation), []).append(figure)

    better = "higher" if metric in HIGHER_IS_BETTER else "lower"
    lines = [[f"{metric}, {better} is better", "ours", "difference", "", "published"]]
    for depth, name in _tree(table.bases):
        row = rows.get(name)
        lines.append(
            [
                "  " * depth + name + "*" * bool(row and row.result.control),
                percent(row.result.metrics[metric]) if row else "not yet",
                *_difference(row.differences.get(metric) if row else None),
                ", ".join(figures.get((name, name), ())),
            ]
        )
    for (system, ablation), stated in figures.items():
        if ablation is None:
            lines.append([system, "", "", "", ", ".join(stated)])
    print()
    filled = [column for column in zip(*lines, strict=True) if any(column[1:])]
    print_table([list(line) for line in zip(*filled, strict=True)])


def _tree(
    bases: dict[str, str | None], base: str | None = None, depth: int = 0
) -> Iterator[tuple[int, str]]:
    for name in (name for name, own in bases.items() if own == base):
        yield depth, name
        yield from _tree(bases, name, depth + 1)


def _difference(found: Difference | None) -> list[str]:
    if found is None:
        return ["", ""]
    if found.verdict == "same":
        return ["0", found.verdict]
    text = f"{100 * found.value:+.1f}"
    if found.low is not None and found.high is not None:
        text += f" [{100 * found.low:+.1f}, {100 * found.high:+.1f}]"
    return [text, found.verdict]


def _print_seeds(table: Table, metric: str) -> None:
    lines = [line for row in table.rows for line in _seed_lines(row, metric)]
    if lines:
        print()
        print_table([[f"{metric} over seeds", "mean", "sd", "range", "by seed"], *lines])


def _seed_lines(row: Row, metric: str) -> Iterator[list[str]]:
    def lines(label: str, found: Spread, sign: str) -> Iterator[list[str]]:
        def shown(value: float) -> str:
            return f"{100 * value:{sign}.1f}"

        extent = f"{shown(found.least)} to {shown(found.most)}"
        start = [label, shown(found.mean), f"{100 * found.deviation:.1f}", extent]
        each = [f"{seed}: {shown(value)}" for seed, value in found.by_seed.items()]
        for first in range(0, len(each), SEEDS_A_LINE):
            yield [*start, "  ".join(each[first : first + SEEDS_A_LINE])]
            start = [""] * len(start)

    if metric in row.spreads:
        yield from lines(row.ablation, row.spreads[metric], "")
    if metric in row.difference_spreads:
        yield from lines(f"  minus {row.base}", row.difference_spreads[metric], "+")


def _print_sources(table: Table) -> None:
    systems: dict[tuple[str, str], list[str]] = {}
    for one in table.published:
        if one.metrics.keys() & set(table.metrics):
            systems.setdefault((one.split, one.source), []).append(one.system)
    for (split, source), names in systems.items():
        caveat = "" if split == table.split else f" Ours are on {table.split}, another split."
        _say(f"Published, in %, on {split}: {'; '.join(names)}. Source: {source}.{caveat}")
