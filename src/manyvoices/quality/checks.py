"""The gate that data passes before training: its suites, then the leak guard."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from manyvoices.core.errors import InputError
from manyvoices.core.files import whole_folder, write_json
from manyvoices.corpora.dataset import Dataset
from manyvoices.quality.leaks import LeakParams, guard
from manyvoices.quality.suites import Suite, run_suites


def check(
    datasets: Sequence[Dataset],
    suites: Iterable[Suite],
    leaks: LeakParams,
    passed: Path,
    report: Path,
) -> None:
    """Writes the folder `passed`, or else the file `report` with every row that failed."""
    outcomes = run_suites(suites)
    if failed := [outcome for outcome in outcomes if not outcome.passed]:
        write_json(report, failed)
        faults = "".join(f"\n  {outcome}" for outcome in failed)
        raise InputError(
            f"The data failed its checks:{faults}\nMend these rows, or list their recordings "
            f"under the dataset's `exclude`. {report} has them all."
        )
    report.unlink(missing_ok=True)
    guard(datasets, leaks)

    with whole_folder(passed) as folder:
        sizes = {
            dataset.name: {"recordings": dataset.summary.recordings, "hours": dataset.summary.hours}
            for dataset in datasets
        }
        write_json(folder / "passed.json", {"datasets": sizes, "expectations": outcomes})
