"""Stops the pipeline on bad data or on a leak."""

from typing import Any

from manyvoices.core.params import ParamsFile
from manyvoices.corpora.dataset import Dataset
from manyvoices.quality.audit.params import CleanParams
from manyvoices.quality.checks import check
from manyvoices.quality.leaks import LeakParams
from manyvoices.quality.recording_suites import recording_suites
from manyvoices.stages.layout import Layout


def run(params: ParamsFile, track: str) -> None:
    layout = Layout.of(params, track)
    datasets = [
        Dataset(layout.data / name) for name in params.get(f"{track}.datasets", dict[str, Any])
    ]
    cleanings = params.get(f"{track}.cleaned", dict[str, CleanParams]).values()
    known_bad = {(cleaning.dataset, *who) for cleaning in cleanings for who in cleaning.known_bad}
    suites, leaks = recording_suites(datasets, known_bad), params.get("leaks", LeakParams)
    check(datasets, suites, leaks, layout.checks, layout.root / "failed-checks.json")
