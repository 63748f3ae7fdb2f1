"""Reads one corpus into a prepared dataset."""

from manyvoices.core.files import whole_folder
from manyvoices.core.params import ParamsFile
from manyvoices.corpora.dataset import DatasetParams
from manyvoices.quality.prepare import prepare
from manyvoices.stages.layout import Layout


def run(params: ParamsFile, track: str, name: str) -> None:
    dataset = params.get(f"{track}.datasets.{name}", DatasetParams)
    with whole_folder(Layout.of(params, track).data / name) as folder:
        prepare(folder, dataset, params.get(f"{track}.frame_size", int))
