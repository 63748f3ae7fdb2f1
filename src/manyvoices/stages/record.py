"""Brings a track's MLflow runs up to date with its outputs: one run for each ablation."""

import csv
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from manyvoices.core.files import clear_drafts, digest_of, read_json, whole
from manyvoices.core.params import ParamsFile, read_yaml
from manyvoices.core.unfinished import DVC_LOCK
from manyvoices.quality.lineage import Lineage
from manyvoices.stages import report
from manyvoices.stages.layout import Layout
from manyvoices.stages.tables import Row, ablation_names, tables
from manyvoices.stages.tracks import CORPORA
from manyvoices.tracking import live
from manyvoices.tracking.context import DIFFERENCE, PUBLISHED, SEEDS, refresh
from manyvoices.tracking.journals import Journal, journal_files
from manyvoices.tracking.registry import weights_of
from manyvoices.tracking.results import Result
from manyvoices.tracking.runs import Extras, mend_interrupted, record_run, with_interval
from manyvoices.tracking.views import save_view
from manyvoices.training.history import Phase, read_history

if TYPE_CHECKING:
    from mlflow import MlflowClient

ANSWER_COUNTS = ("unreadable", "cut_recordings")


def record_track(params: ParamsFile, client: "MlflowClient", track: str) -> dict[str, str]:
    """Each ablation's run id. A result's `settings["model"]` is its model's path under models/,
    or None for a result that no model made."""
    layout, profile = Layout.of(params, track), params.get("profile", str)
    names = ablation_names(params, track)
    results = {name: Result.read(layout.results / name) for name in names}
    models = {one.settings["model"] for one in results.values()} - {None}
    histories = {model: read_history(layout.models / model) for model in sorted(models)}
    weights = {model: weights_of(layout.models / model) for model in models}
    _write_loss_curves(layout.root / "plots" / "loss.csv", histories)

    mend_interrupted(client, track)
    live.catch_up(client)
    phases = {digest_of(phase) for history in histories.values() for phase in history}
    journals = [one for one in map(Journal.read, journal_files()) if one.phase in phases]
    journals = [one for one in journals if one.status == "FINISHED"]
    hashes = _dvc_hashes(Layout.of(params, CORPORA[track]).data)
    run_ids = {}
    for result in sorted(results.values(), key=_claim_to_live_run):
        name, model = result.ablation, result.settings["model"]
        run_ids[name] = record_run(
            client,
            result,
            histories.get(model, []),
            Lineage.read(layout.models / model) if model else Lineage(),
            {"profile": profile} | ({"weights": weights[model]} if model else {}),
            layout.results / name / "artifacts",
            Extras(hashes, dict(_counts(layout, result)), {one.phase: one for one in journals}),
        )
    live.fold(client, journals)

    report.publish_report(params, client)
    (table,) = tables(params, track)
    save_view(client, track, table.metrics)
    for row in table.rows:
        figures, tags = dict(_comparisons(row)), dict(_comparison_tags(row, run_ids))
        refresh(client, run_ids[row.ablation], figures, tags)
    return {name: run_ids[name] for name in names}


def _claim_to_live_run(result: Result) -> tuple[bool, bool]:
    """Least for the ablation that is named as its model, and most for a control."""
    return result.settings["model"] != result.ablation, result.control


def _write_loss_curves(file: Path, histories: Mapping[str, Sequence[Phase]]) -> None:
    """For `dvc plots`. A phase that several models share is drawn once."""
    phases = {digest_of(phase): phase for history in histories.values() for phase in history}
    clear_drafts(file)
    with whole(file) as draft, draft.open("w", encoding="utf-8", newline="") as text:
        rows = csv.writer(text)
        rows.writerow(["model", "phase", "step", "loss"])
        for phase in phases.values():
            models = ", ".join(model for model, history in histories.items() if phase in history)
            rows.writerows([models, phase.name, *point] for point in phase.curves.get("loss", ()))


def _dvc_hashes(data: Path) -> dict[str, str]:
    stages = read_yaml(DVC_LOCK).get("stages", {}) if DVC_LOCK.exists() else {}
    outputs = (output for stage in stages.values() for output in stage.get("outs", ()))
    return {
        Path(one["path"]).name: one["md5"] for one in outputs if Path(one["path"]).parent == data
    }


def _counts(layout: Layout, result: Result) -> Iterator[tuple[str, float]]:
    shown = read_json(layout.metrics / f"{result.ablation}.json", dict[str, Any])
    shown["funnel"] = result.settings.get("funnel")
    shown["answers"] = {k: x for k, x in result.settings.items() if k in ANSWER_COUNTS}
    for group, counts in shown.items():
        if isinstance(counts, dict):
            yield from ((f"{group}/{name}", count) for name, count in counts.items())


def _comparisons(row: Row) -> Iterator[tuple[str, float]]:
    for metric, difference in row.differences.items():
        yield from with_interval(DIFFERENCE + metric, difference)
    for prefix, spreads in ((SEEDS, row.spreads), (SEEDS + DIFFERENCE, row.difference_spreads)):
        for metric, spread in spreads.items():
            yield f"{prefix}{metric}_mean", spread.mean
            yield f"{prefix}{metric}_deviation", spread.deviation
    for one in row.published:
        yield from ((f"{PUBLISHED}{one.split}/{name}", x) for name, x in one.metrics.items())


def _comparison_tags(row: Row, run_ids: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    if row.base:
        yield f"{DIFFERENCE}base", row.base
        yield f"{DIFFERENCE}base_run", run_ids[row.base]
    for metric, difference in row.differences.items():
        yield DIFFERENCE + metric, difference.verdict
    if spread := next(iter(row.spreads.values()), None):
        yield f"{SEEDS}used", ", ".join(map(str, spread.by_seed))
    for one in row.published:
        yield f"{PUBLISHED}{one.split}/source", one.source
