"""Each track's ablations beside their bases, their repeats and the published figures."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.params import ParamsFile, checked
from manyvoices.stages.compare_schema import TRACKS, ComparisonSections, RepeatParams, Track
from manyvoices.stages.layout import Layout
from manyvoices.stages.repeat_store import RepeatStore
from manyvoices.tracking.comparison import (
    METRICS,
    Difference,
    Spread,
    difference,
    spread,
    why_incomparable,
)
from manyvoices.tracking.results import CLEANED, Result

RERUN = "run `dvc repro`"
HEADLINES = {
    "mcorec": ("joint_error", "wer", "conversation_f1"),
    "longform": ("tcpmer",),
    "qa": ("accuracy",),
}


@dataclass(frozen=True)
class Published:
    """Others' figures, never ours."""

    system: str
    ablation: str | None  # ours that reproduces it
    split: str
    source: str
    metrics: dict[str, float]


@dataclass(frozen=True)
class Row:
    ablation: str
    result: Result
    base: str | None
    differences: dict[str, Difference]  # from the base, by metric
    no_difference: str | None  # why a metric is missing from those, although there is a base
    spreads: dict[str, Spread]  # over seeds, by metric; empty without repeats
    difference_spreads: dict[str, Spread]  # of the difference from the base with the same seed
    waiting_seeds: tuple[int, ...]  # listed, but without a current result
    published: tuple[Published, ...]


@dataclass(frozen=True)
class Table:
    track: str
    profile: str
    subset: float | None  # the share of the data that a rehearsal used
    metrics: tuple[str, ...]  # the headline ones, the challenge's own first
    ranked_by: str | None  # the metric that chooses the candidate
    split: str
    normaliser: str | None  # None until there is a result
    bases: dict[str, str | None]  # of every ablation, with a result or not, in the profile's order
    rows: tuple[Row, ...]  # the ablations that have a result
    published: tuple[Published, ...]  # all of the track's; none for a subset

    @property
    def waiting(self) -> list[str]:
        done = {row.ablation for row in self.rows}
        return [name for name in self.bases if name not in done]

    @property
    def notes(self) -> list[str]:
        """What the table lacks, and why."""
        lacking = [("no result yet for", name, RERUN) for name in self.waiting]
        for row in self.rows:
            if row.no_difference:
                lacking.append(("no difference for", row.ablation, row.no_difference))
            for seed in row.waiting_seeds:
                lacking.append((f"no current result with seed {seed} for", row.ablation, RERUN))
        names: dict[tuple[str, str], list[str]] = {}
        for what, name, why in lacking:
            names.setdefault((what, why), []).append(name)
        return [f"{what} {some_of(some, 4)}; {why}" for (what, why), some in names.items()]


def tables(params: ParamsFile, track: str | None = None) -> list[Table]:
    """One for each track that has ablations, even if none has a result yet."""
    tracks = [name for name in TRACKS if ablation_names(params, name)]
    if track and track not in tracks:
        raise InputError(f"This profile has no track {track}. Choose from {some_of(tracks)}.")
    stated = {k: v for k, v in params.tree.items() if k in ComparisonSections.model_fields}
    sections = checked(stated, ComparisonSections, params.path)
    return [_table(params, sections, name) for name in tracks if track in (None, name)]


def ranked_by(params: ParamsFile, track: str) -> str | None:
    if track == "mcorec":
        return f"joint_error{CLEANED}"
    return next(iter(params.get(f"{track}.rank_by", list[str])), None)


def showing(found: list[Table], metrics: Sequence[str]) -> list[Table]:
    """The tables that have any of `metrics`, with those in place of their headline ones."""
    known = [metric for table in found for metric in METRICS[table.track]]
    if unknown := [metric for metric in metrics if metric not in (*known, "all")]:
        raise InputError(f"There is no metric {unknown[0]}. Choose from all, {', '.join(known)}.")
    asked = dict.fromkeys(known if "all" in metrics else metrics)
    chosen = (replace(t, metrics=tuple(m for m in asked if m in METRICS[t.track])) for t in found)
    return [table for table in chosen if table.metrics]


def records(found: list[Table]) -> list[dict[str, Any]]:
    """Every row as plain values."""
    return [_record(table, row) for table in found for row in table.rows]


def ablation_names(params: ParamsFile, track: str) -> list[str]:
    return list(params.get(f"{track}.ablations", dict[str, Any]))


def _table(params: ParamsFile, sections: ComparisonSections, track: Track) -> Table:
    names = ablation_names(params, track)
    try:
        sections.require_comparable(track, names)
    except ValueError as error:
        raise InputError(f"{params.path}: {error}. See docs/comparing.md.") from None
    bases = {name: sections.builds_on.get(track, {}).get(name) for name in names}
    repeats = sections.repeats.get(track, RepeatParams())
    results = _stored(Layout.of(params, track), names)
    stores = {seed: RepeatStore(params, track, seed) for seed in repeats.seeds}
    by_seed = {name: {sections.seed: result} for name, result in results.items()}
    for name in results.keys() & repeats.ablations:
        by_seed[name] |= {s: one for s, store in stores.items() if (one := store.result(name))}
    # Results outlast a change of the parameter, until the next `dvc repro`.
    shares = (*(result.subset for result in results.values()), sections.subset)
    subset = next(filter(None, shares), None)
    published = () if subset else tuple(_published(sections, track))

    def row(name: str, result: Result) -> Row:
        base = bases[name]
        own, theirs = by_seed[name], by_seed.get(base or "", {})
        differences, reason = _differences(result, results.get(base or "")) if base else ({}, None)
        shared = [seed for seed in own if seed in theirs]
        return Row(
            ablation=name,
            result=result,
            base=base,
            differences=differences,
            no_difference=reason,
            spreads={
                metric: spread({seed: one.values[metric] for seed, one in own.items()})
                for metric in result.metrics
                if len(own) > 1
            },
            difference_spreads={
                metric: spread(
                    {s: own[s].values[metric] - theirs[s].values[metric] for s in shared}
                )
                for metric in differences
                if len(shared) > 1
            },
            waiting_seeds=tuple(
                seed for seed in repeats.seeds if name in repeats.ablations and seed not in own
            ),
            published=tuple(one for one in published if one.ablation == name),
        )

    first = next(iter(results.values()), None)
    return Table(
        track=track,
        profile=params.get("profile", str),
        subset=subset,
        metrics=HEADLINES[track],
        ranked_by=ranked_by(params, track),
        split=first.split if first else params.get(f"{track}.report_on", str),
        normaliser=first.normaliser if first else None,
        bases=bases,
        rows=tuple(row(name, result) for name, result in results.items()),
        published=published,
    )


def _stored(layout: Layout, names: list[str]) -> dict[str, Result]:
    folders = {name: layout.results / name for name in names}
    return {name: Result.read(folder) for name, folder in folders.items() if folder.is_dir()}


def _differences(result: Result, base: Result | None) -> tuple[dict[str, Difference], str | None]:
    if base is None:
        return {}, "its base has no result yet"
    found, reasons = {}, []
    for metric in result.metrics:
        if reason := why_incomparable(result, base, metric):
            reasons.append(reason)
        elif paired := difference(result, base, metric):
            found[metric] = paired
        else:
            reasons.append("it or its base was scored by an earlier release")
    return found, next(iter(reasons), None)


def _published(sections: ComparisonSections, track: Track) -> Iterator[Published]:
    for one in sections.published.get(track, ()):
        for name, metrics in one.ablations.items():
            yield Published(name, name, one.split, one.source, metrics)
        for name, metrics in one.others.items():
            yield Published(name, None, one.split, one.source, metrics)


def _record(table: Table, row: Row) -> dict[str, Any]:
    def plain(by_metric: Mapping[str, Difference | Spread]) -> dict[str, Any]:
        return {metric: asdict(found) for metric, found in by_metric.items()}

    result = row.result
    return {
        "track": table.track,
        "ablation": row.ablation,
        "metrics": result.values,
        "intervals": {name: [found.low, found.high] for name, found in result.metrics.items()},
        "control": result.control,
        "split": result.split,
        "normaliser": result.normaliser,
        "subset": result.subset,
        "base": row.base,
        "differences": plain(row.differences),
        "spreads": plain(row.spreads),
        "difference_spreads": plain(row.difference_spreads),
        "published": [
            {"split": one.split, "source": one.source, "metrics": one.metrics}
            for one in row.published
        ],
    }
