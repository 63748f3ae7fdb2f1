"""Checks a training set's conversations and all held-out ones, and only then writes the set."""

from itertools import chain

from manyvoices.core.files import whole_folder, write_json
from manyvoices.core.params import ParamsFile
from manyvoices.corpora.dataset import Dataset, DatasetParams
from manyvoices.quality.checks import check
from manyvoices.quality.leaks import LeakParams
from manyvoices.quality.mlcslm_suite import mlcslm_suites
from manyvoices.quality.recording_suites import recording_suites
from manyvoices.quality.unlabelled import unlabelled_speech
from manyvoices.simulation.sets import PartParams, SetParams, write_set
from manyvoices.stages.layout import Layout
from manyvoices.stages.mlcslm_params import CORPUS, PART, WholeSetParams


def run(params: ParamsFile, name: str) -> None:
    layout = Layout.of(params, CORPUS)
    trained = params.get(f"{CORPUS}.sets.{name}", WholeSetParams).datasets
    datasets = [
        Dataset(layout.data / key)
        for key, dataset in params.get(f"{CORPUS}.datasets", dict[str, DatasetParams]).items()
        if key in trained or dataset.role != "train"
    ]
    # Speakers are known only from labels, so an unlabelled or silent recording has none.
    suites = chain(recording_suites(datasets, min_speakers=0), mlcslm_suites(datasets))
    report = layout.root / f"failed-checks-{name}.json"
    check(datasets, suites, params.get("leaks", LeakParams), layout.checks / name, report)

    labelled = (dataset for dataset in datasets if dataset.summary.role != "eval")
    speech = {dataset.name: unlabelled_speech(dataset) for dataset in labelled}
    write_json(layout.metrics / f"{name}.json", {"unlabelled_speech": speech})
    with whole_folder(layout.sets / name) as folder:
        whole = SetParams(parts={PART: PartParams(datasets=trained)})
        write_set(folder, whole, layout.data, seed=0)  # it has no mixtures to draw
