"""Stops the pipeline on bad data or on a leak."""

from typing import Any

from manyvoices.core.errors import InputError
from manyvoices.core.files import whole_folder, write_json
from manyvoices.core.params import ParamsFile
from manyvoices.corpora.dataset import Dataset
from manyvoices.quality.audit.params import CleanParams
from manyvoices.quality.leaks import LeakParams, guard
from manyvoices.quality.recording_suites import recording_suites
from manyvoices.quality.suites import run_suites
from manyvoices.stages.layout import Layout


def run(params: ParamsFile, track: str) -> None:
    layout = Layout.of(params, track)
    datasets = [
        Dataset(layout.data / name) for name in params.get(f"{track}.datasets", dict[str, Any])
    ]
    cleanings = params.get(f"{track}.cleaned", dict[str, CleanParams]).values()
    known_bad = {(cleaning.dataset, *who) for cleaning in cleanings for who in cleaning.known_bad}
    outcomes = run_suites(recording_suites(datasets, known_bad))
    if failed := [outcome for outcome in outcomes if not outcome.passed]:
        report = layout.root / "failed-checks.json"
        write_json(report, failed)
        faults = "".join(f"\n  {outcome}" for outcome in failed)
        raise InputError(
            f"The data failed its checks:{faults}\nMend these rows, or list their recordings "
            f"under the dataset's `exclude`. {report} has them all."
        )
    (layout.root / "failed-checks.json").unlink(missing_ok=True)
    guard(datasets, params.get("leaks", LeakParams))

    with whole_folder(layout.checks) as folder:
        sizes = {
            dataset.name: {"recordings": dataset.summary.recordings, "hours": dataset.summary.hours}
            for dataset in datasets
        }
        write_json(folder / "passed.json", {"datasets": sizes, "expectations": outcomes})
