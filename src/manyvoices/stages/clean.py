"""Derives a dataset with cleaned labels from a prepared one."""

from manyvoices.core.errors import InputError
from manyvoices.core.files import whole_folder
from manyvoices.core.params import ParamsFile
from manyvoices.corpora.dataset import Dataset
from manyvoices.quality.audit.params import CleanParams
from manyvoices.quality.cleaning import clean
from manyvoices.stages.layout import Layout


def run(params: ParamsFile, track: str, name: str) -> None:
    key = f"{track}.cleaned.{name}"
    settings = params.get(key, CleanParams)
    if settings.dataset == name:
        raise InputError(f"{key} would replace the dataset that it cleans. Give it another name.")
    data = Layout.of(params, track).data
    with whole_folder(data / name) as folder:
        clean(folder, Dataset(data / settings.dataset), settings)
