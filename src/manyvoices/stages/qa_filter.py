"""Drops the questions of a pool that a model answers rightly from silence."""

import shutil
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from manyvoices.core.files import digest_of_files
from manyvoices.core.params import ParamsFile
from manyvoices.core.questions import Question
from manyvoices.qa.checkpoint import load_answerer
from manyvoices.qa.measured import is_planted
from manyvoices.qa.pool import Pool, Step
from manyvoices.qa.pool_params import FilteredParams
from manyvoices.qa.silence import SilenceFilter
from manyvoices.stages.qa_pools import Pools
from manyvoices.training.params import ComputeParams


def run(params: ParamsFile, name: str) -> None:
    settings, pools = params.get(f"qa.filtered.{name}", FilteredParams), Pools(params)
    pool, model = Pool.read(pools.folder(settings.pool)), pools.layout.models / settings.model
    answerer = load_answerer(model, device=params.get("compute", ComputeParams).device)
    journals = pools.layout.resume / f"filter-{name}"
    code = params.get("out", Path) / "code/qa_filter"
    journal = journals / digest_of_files(code, *sorted(model.glob("model.*")))

    silence = SilenceFilter(answerer, settings.silence_seconds, journal)
    passed = silence.passed(pool.questions, settings.across_orders)
    step = Step(
        "filtered",
        len(passed),
        dropped={"answered_in_silence": len(pool.questions) - len(passed)},
        measures=_removals(pool.questions, passed),
    )
    pools.store(name, replace(pool, questions=passed, funnel=(*pool.funnel, step)))
    shutil.rmtree(journals)


def _removals(before: Sequence[Question], after: Sequence[Question]) -> dict[str, float]:
    """A filter that works removes far more of the planted questions than of the others."""
    measures: dict[str, float] = {}
    for group, planted in (("planted", True), ("other", False)):
        asked, left = (sum(is_planted(one) == planted for one in some) for some in (before, after))
        if asked:
            print(f"Removed {asked - left} of {asked} {group} questions.")
            measures |= {f"{group}.asked": asked, f"{group}.removed": asked - left}
    return measures
