"""Moving a track's alias `champion`: forward through the gate, or back."""

import importlib
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from manyvoices.core.errors import InputError, is_disk_full, some_of
from manyvoices.core.params import ParamsFile
from manyvoices.quality.lineage import Lineage
from manyvoices.scoring.intervals import Estimate
from manyvoices.stages import champions, gate, tracks
from manyvoices.stages.champions import Standing
from manyvoices.stages.layout import Layout
from manyvoices.stages.register import is_entry, register_result
from manyvoices.tracking import registry
from manyvoices.tracking.comparison import Difference
from manyvoices.tracking.promotions import (
    Promotion,
    append_promotion,
    kept_folder,
    promotions_file,
    read_promotions,
    reigns,
)
from manyvoices.tracking.registry import CANDIDATE, IDENTITY_TAG, IN_MODEL
from manyvoices.tracking.results import Result
from manyvoices.tracking.store import connect, experiment_id
from manyvoices.tracking.version_scores import fetch_score

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities.model_registry import ModelVersion


@dataclass(frozen=True)
class Contender:
    version: int
    ablation: str | None
    score: Estimate | None  # on dev, by the decision's metric


@dataclass(frozen=True)
class Decision:
    track: str
    outcome: Literal["promoted", "rolled back", "unchanged", "refused"]
    metric: str
    model: Contender
    champion: Contender | None  # before this decision
    difference: Difference | None = None  # the model's score minus the champion's, paired
    unfit: str | None = None  # why it is refused, whatever the reason given
    objections: list[str] = field(default_factory=list)  # overridden, unless it is refused
    reason: str | None = None


class RefusedError(InputError):
    def __init__(self, decision: Decision) -> None:
        self.decision = decision
        way_out = (
            "No --reason overrides that."
            if decision.unfit
            else 'To promote it all the same, add --reason "why".'
        )
        causes = [decision.unfit] if decision.unfit else decision.objections
        name = f"{decision.track} version {decision.model.version}"
        super().__init__("\n".join([f"The gate refuses {name}.", *causes, way_out]))


def promote(
    params: ParamsFile,
    track: str,
    version: str | None = None,
    *,
    reason: str | None = None,
    device: str = "auto",
) -> Decision:
    """Make `version` the champion: a number, an alias or an ablation, by default the candidate.

    Raises `RefusedError` unless the gate passes. A `reason` overrides a worse or incomparable
    score, and is recorded.
    """
    today, client = tracks.todays_result(params, track), connect()
    before = champions.standing(client, track)
    chosen = _chosen(params, client, track, str(version or CANDIDATE))
    is_champion = before.champion is not None and before.champion.version == chosen.version
    rival = (
        _last_promoted(client, track) if is_champion and before.cause == "set by hand" else before
    )
    with _examined(params, client, chosen, rival, today, reason, device) as (
        decision,
        model,
        score,
    ):
        if is_champion and before.promotion and kept_folder(track, before.promotion.files).exists():
            return replace(decision, outcome="unchanged", objections=[], reason=None)
        if rival.fault:
            decision = replace(decision, objections=[rival.fault, *decision.objections])
        if decision.objections and not decision.reason:
            raise RefusedError(replace(decision, outcome="refused"))
        tags = champions.origin(client, str(chosen.run_id), Lineage.read(model / IN_MODEL))
        named = (*tags, "weights", "ablation", "profile")
        tags |= {name: chosen.tags[name] for name in named if name in chosen.tags}
        files = champions.keep(track, model, score)
    _record(client, chosen, before, "promote", files, tags, decision)
    return decision


def roll_back(
    params: ParamsFile, track: str, *, reason: str | None = None, device: str = "auto"
) -> Decision:
    """Return to the champion before this one. It must load and pass the leak guard, and need not
    score better."""
    today, client = tracks.todays_result(params, track), connect()
    before = champions.standing(client, track)
    if before.cause in ("promoted elsewhere", "set by hand"):
        raise InputError(before.fault)
    if len(earlier := reigns(read_promotions(track))) < 2:
        raise InputError(
            f"{promotions_file(track)} has no earlier champion to return to. Promote the version "
            f"that you want, with `manyvoices promote {track} VERSION`."
        )
    chosen = champions.restored(client, track, earlier[-2])
    with _examined(params, client, chosen, before, today, reason, device) as (decision, *_):
        decision = replace(decision, outcome="rolled back", objections=[])
    _record(client, chosen, before, "rollback", earlier[-2].files, earlier[-2].tags, decision)
    return decision


def _last_promoted(client: "MlflowClient", track: str) -> Standing:
    """What a champion that was set by hand must stand up to."""
    if not (promotions := read_promotions(track)):
        return Standing(None, None)
    try:
        return Standing(champions.restored(client, track, promotions[-1]), promotions[-1])
    except InputError as error:
        return Standing(None, None, f"The last promoted champion is lost. {error}", "lost")


def _chosen(params: ParamsFile, client: "MlflowClient", track: str, wanted: str) -> "ModelVersion":
    versions = {str(one.version): one for one in registry.versions_of(client, track)}
    aliases, ablations = registry.aliases_of(client, track), tracks.ablations(params, track)
    name = wanted.removeprefix(f"models:/{track}").lstrip("@/")
    if version := versions.get(aliases.get(name, name)):
        return version
    if name in ablations:
        return _registered(params, client, track, name)
    if not versions:
        raise InputError(f"No {track} model is registered here. Run `dvc repro`.")
    raise InputError(
        f"{wanted} is no version, alias or ablation of {track}. Versions: {some_of(versions)}. "
        f"Aliases: {some_of(aliases) or 'none'}. Ablations: {some_of(ablations, 30)}."
    )


def _registered(
    params: ParamsFile, client: "MlflowClient", track: str, ablation: str
) -> "ModelVersion":
    """Only from a run that the pipeline recorded, since then DVC saw to it that the weights and
    the result belong together."""
    layout = Layout.of(params, track)
    stale = InputError(f"The outputs of {ablation} are not all up to date. Run `dvc repro`.")
    if not (layout.results / ablation).is_dir():
        raise stale
    if not is_entry(result := Result.read(layout.results / ablation)):
        raise InputError(f"{ablation} is a control, and a control is never registered.")
    weights = registry.weights_of(layout.models / result.settings["model"])
    query = f"tags.weights = '{weights}' and attributes.status = 'FINISHED'"
    for run in client.search_runs([experiment_id(client, track)], query):
        if run.info.run_name == ablation and result.values.items() <= run.data.metrics.items():
            package = importlib.import_module(f"manyvoices.stages.{track}_record").package
            return register_result(params, client, result, run.info.run_id, weights, package)
    raise stale


@contextmanager
def _examined(
    params: ParamsFile,
    client: "MlflowClient",
    chosen: "ModelVersion",
    before: Standing,
    today: Result,
    reason: str | None,
    device: str,
) -> Iterator[tuple[Decision, Path, Path]]:
    """The gate's findings on a version that is fit, with the folders of its model and score."""
    from mlflow.exceptions import MlflowException

    if reason is not None and not reason.strip():
        raise InputError("The reason is empty. Say why, for whoever reads the record.")
    metric = tracks.ranked_by(params, chosen.name)
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        ours = fetch_score(client, chosen, today.split_digest, scratch / "ours")
        objection = gate.why_not_todays(ours, today, metric)
        compared, champion = gate.Comparison([]), None
        if before.champion:
            theirs = fetch_score(client, before.champion, today.split_digest, scratch / "theirs")
            champion = _contender(before.champion, theirs, metric)
            chosen_by = before.promotion.metric if before.promotion else metric
            if ours and before.champion.version != chosen.version:
                compared = gate.compare(ours, theirs, metric, chosen_by)
        try:
            model = stack.enter_context(registry.downloaded(client, chosen))
        except (MlflowException, OSError) as error:
            if is_disk_full(error):
                raise
            unfit: str | None = str(gate.damaged(chosen, error))
        else:
            unfit = gate.why_unfit(params, chosen, model / IN_MODEL, device)
        decision = Decision(
            track=chosen.name,
            outcome="refused" if unfit else "promoted",
            metric=metric,
            model=_contender(chosen, ours, metric),
            champion=champion,
            difference=compared.difference,
            unfit=unfit,
            objections=[*filter(None, [objection]), *compared.objections],
            reason=reason and reason.strip(),
        )
        if unfit:
            raise RefusedError(decision)
        yield decision, model, scratch / "ours"


def _contender(version: "ModelVersion", result: Result | None, metric: str) -> Contender:
    score = result.metrics.get(metric) if result else None
    return Contender(int(version.version), version.tags.get("ablation"), score)


def _record(
    client: "MlflowClient",
    chosen: "ModelVersion",
    before: Standing,
    action: Literal["promote", "rollback"],
    files: str,
    tags: dict[str, str],
    decision: Decision,
) -> None:
    now = champions.standing(client, decision.track)
    if len({one.champion and one.champion.version for one in (now, before)}) > 1:
        raise InputError("Another promotion came first while the gate ran. Run this again.")
    promotion = Promotion(
        action=action,
        content=chosen.tags[IDENTITY_TAG],
        files=files,
        tags=tags,
        metric=decision.metric,
        value=decision.model.score.value if decision.model.score else None,
        time=datetime.now(UTC).isoformat(timespec="milliseconds"),
        reason=decision.reason,
        overridden=decision.objections,
    )
    append_promotion(decision.track, promotion)
    champions.crown(client, chosen, promotion)
