"""Matches a filtered pool to the evaluation questions' option length and languages."""

from dataclasses import replace
from pathlib import Path

from manyvoices.core.files import write_json
from manyvoices.core.params import ParamsFile
from manyvoices.core.varieties import language_of
from manyvoices.qa.distribution import Distribution
from manyvoices.qa.generator import Rewriter
from manyvoices.qa.llm_params import LlmRewriterParams
from manyvoices.qa.matching import Matcher
from manyvoices.qa.pool import Pool, Step
from manyvoices.qa.pool_params import MatchedParams
from manyvoices.qa.pool_suites import matching_suites
from manyvoices.qa.shortcuts import by_length
from manyvoices.qa.wordings import WordingRewriter
from manyvoices.stages.qa_pools import Pools, with_llm


def run(params: ParamsFile, name: str) -> None:
    settings, pools = params.get(f"qa.matched.{name}", MatchedParams), Pools(params)
    pool = Pool.read(pools.folder(settings.pool))
    target = Distribution.of(pools.evaluation, lambda one: language_of(one) or pools.files.language)
    matcher = Matcher(pool, target, pools.held_out, settings, params.get("seed", int))
    rewriter = f"qa.rewriters.{settings.rewriter}"
    questions = matcher.matched(_rewriter(params, rewriter))

    spoken = pool.languages.__getitem__
    compared = {
        "before": Distribution.of(pool.questions, spoken),
        "after": Distribution.of(questions, spoken),
        "target": matcher.target,
    }
    measures = {
        f"{when}.{key}": value
        for when, one in compared.items()
        for key, value in one.values.items()
    }
    if added := matcher.added:
        measures |= {f"shortcut.{way}_added": gain for way, gain in by_length(added).items()}
    step = Step("matched", len(questions), len(added), dict(matcher.rejected), measures)
    lineage = with_llm(pool.lineage, params, rewriter)
    matched = replace(pool, questions=questions, funnel=(*pool.funnel, step), lineage=lineage)
    pools.store(name, matched, matching_suites(questions, added))
    _plot(pools.layout.root / "plots" / name, compared)


def _rewriter(params: ParamsFile, key: str) -> Rewriter:
    if params.get(f"{key}.kind", str) == WordingRewriter.name:
        return WordingRewriter()

    from manyvoices.qa.llm_rewriter import LlmRewriter

    return LlmRewriter(params.get(key, LlmRewriterParams), track="qa")


def _plot(folder: Path, compared: dict[str, Distribution]) -> None:
    pairings = sorted({pairing for one in compared.values() for pairing in one.shares})
    lengths = [{"pool": when, "characters": one.option_chars} for when, one in compared.items()]
    shares = [
        {"questions": f"{pairing}: {when}", "share": one.shares.get(pairing, 0)}
        for pairing in pairings
        for when, one in compared.items()
    ]
    write_json(folder / "option-length.json", lengths)
    write_json(folder / "languages.json", shares)
