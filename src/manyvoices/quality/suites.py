"""Great Expectations suites over tables whose rows have names."""

from collections.abc import Iterable
from dataclasses import dataclass

import great_expectations as gx
import pandas as pd
from great_expectations.data_context.types.base import ProgressBarsConfig
from great_expectations.expectations import Expectation, ExpectColumnValuesToBeBetween

from manyvoices.core.errors import some_of


@dataclass(frozen=True)
class Suite:
    name: str
    table: pd.DataFrame  # its column `row` names each row as a user would find it
    rules: dict[str, Expectation]  # keyed by what is wrong when the rule fails


@dataclass(frozen=True)
class Outcome:
    suite: str
    fault: str
    passed: bool
    rows: list[str]

    def __str__(self) -> str:
        return f"{self.suite}: {self.fault}" + (f": {some_of(self.rows)}" if self.rows else "")


def run_suites(suites: Iterable[Suite]) -> list[Outcome]:
    """Suites of one name are parts of a table that is too long to hold, and share an outcome."""
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    asset = context.data_sources.add_pandas("tables").add_dataframe_asset("table")
    whole_table = asset.add_batch_definition_whole_dataframe("whole")

    outcomes: dict[tuple[str, str], Outcome] = {}
    for suite in suites:
        rules = [
            rule.copy(update={"meta": {"fault": fault}}) for fault, rule in suite.rules.items()
        ]
        batch = whole_table.get_batch({"dataframe": suite.table})
        report = batch.validate(gx.ExpectationSuite(suite.name, rules), result_format="COMPLETE")
        results = {
            result.expectation_config.meta["fault"]: result
            for result in report.results
            if result.expectation_config and result.expectation_config.meta
        }
        for fault in suite.rules:
            rows = suite.table["row"].iloc[results[fault].result.get("unexpected_index_list", [])]
            before = outcomes.pop((suite.name, fault), Outcome(suite.name, fault, True, []))
            passed = before.passed and bool(results[fault].success)
            outcomes[suite.name, fault] = Outcome(suite.name, fault, passed, [*before.rows, *rows])
    return list(outcomes.values())


def table(rows: Iterable[tuple[object, ...]], *columns: str) -> pd.DataFrame:
    frame = pd.DataFrame(list(rows), columns=["row", *columns]).astype(
        dict.fromkeys(columns, float)
    )
    return frame.fillna(float("-inf"))  # a range check would let NaN pass


def within(column: str, low: float | None, high: float | None) -> Expectation:
    return ExpectColumnValuesToBeBetween(column=column, min_value=low, max_value=high)
