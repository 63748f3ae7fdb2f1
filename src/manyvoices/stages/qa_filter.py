"""Drops the questions of a pool that a model answers rightly from silence."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from manyvoices.core.kept import Kept
from manyvoices.core.params import ParamsFile
from manyvoices.core.questions import Question
from manyvoices.qa.checkpoint import load_answerer
from manyvoices.qa.measured import is_planted
from manyvoices.qa.pool import Pool, Step
from manyvoices.qa.pool_params import FilteredParams
from manyvoices.qa.silence import Choices, SilenceFilter
from manyvoices.stages.each import each
from manyvoices.stages.qa_pools import Pools
from manyvoices.stages.sources import digest_of_sources
from manyvoices.training.params import ComputeParams
from manyvoices.training.ranks import is_writer


def run(params: ParamsFile, name: str) -> None:
    settings, pools = params.get(f"qa.filtered.{name}", FilteredParams), Pools(params)
    pool, model = Pool.read(pools.folder(settings.pool)), pools.layout.models / settings.model
    answerer = load_answerer(model, device=params.get("compute", ComputeParams).device)
    sources = digest_of_sources(params, "qa_filter", model, pools.folder(settings.pool))
    kept = Kept(pools.layout.resume / f"filter-{name}", [sources, settings], Choices)

    silence = SilenceFilter(answerer, settings.silence_seconds, partial(each, kept))
    passed = silence.passed(pool.questions, settings.across_orders)
    if not is_writer():
        return
    step = Step(
        "filtered",
        len(passed),
        dropped={"answered_in_silence": len(pool.questions) - len(passed)},
        measures=_removals(pool.questions, passed),
    )
    pools.store(name, replace(pool, questions=passed, funnel=(*pool.funnel, step)))
    kept.release()


def _removals(before: Sequence[Question], after: Sequence[Question]) -> dict[str, float]:
    """A filter that works removes far more of the planted questions than of the others."""
    measures: dict[str, float] = {}
    for group, planted in (("planted", True), ("other", False)):
        asked, left = (sum(is_planted(one) == planted for one in some) for some in (before, after))
        if asked:
            print(f"Removed {asked - left} of {asked} {group} questions.")
            measures |= {f"{group}.asked": asked, f"{group}.removed": asked - left}
    return measures
