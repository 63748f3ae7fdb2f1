"""What the stages that make pools share."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from manyvoices.core.errors import InputError
from manyvoices.core.files import whole_folder, write_json
from manyvoices.core.params import ParamsFile
from manyvoices.formats.questions import read_questions
from manyvoices.qa.held_out import HeldOut
from manyvoices.qa.pool import Pool, Step
from manyvoices.qa.pool_params import HeldOutParams
from manyvoices.qa.pool_suites import question_suite
from manyvoices.qa.shortcuts import shortcuts
from manyvoices.quality.lineage import Lineage
from manyvoices.quality.suites import Suite, run_suites
from manyvoices.stages.layout import Layout


class Pools:
    def __init__(self, params: ParamsFile) -> None:
        self.layout = Layout.of(params, "qa")
        self.files = params.get("qa.questions", HeldOutParams)
        self.evaluation = read_questions(self.files.eval)
        held_out = read_questions(self.files.dev) + self.evaluation
        self.held_out = HeldOut(held_out, self.files.max_matches)

    def folder(self, name: str) -> Path:
        return self.layout.root / "pools" / name

    def store(self, name: str, pool: Pool, suites: Iterable[Suite] = ()) -> None:
        """The only way for a pool to be written, so the place where it is checked."""
        outcomes = run_suites([question_suite(pool, self.held_out), *suites])
        if failed := [outcome for outcome in outcomes if not outcome.passed]:
            faults = "".join(f"\n  {outcome}" for outcome in failed)
            raise InputError(
                f"The pool {name} failed its checks:{faults}\nMend the step that made them."
            )
        pool = replace(pool, funnel=_with_shortcuts(pool))
        with whole_folder(self.folder(name)) as folder:
            pool.write(folder)
            write_json(folder / "checks.json", outcomes)
        write_json(self.layout.root / "funnels" / f"{name}.json", pool.metrics)
        print(" > ".join(f"{step.name} {step.questions}" for step in pool.funnel))


def with_llm(lineage: Lineage, params: ParamsFile, key: str) -> Lineage:
    """A submission must name the LLM, if the generator or rewriter at `key` is one."""
    if params.get(f"{key}.kind", str) != "llm":
        return lineage
    return Lineage.joined([lineage, Lineage(external=[params.get(f"{key}.llm.model", str)])])


def _with_shortcuts(pool: Pool) -> tuple[Step, ...]:
    *earlier, last = pool.funnel
    gains = {f"shortcut.{way}": gain for way, gain in shortcuts(pool.questions).items()}
    return (*earlier, replace(last, measures=last.measures | gains))
