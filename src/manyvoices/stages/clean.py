"""Derives a dataset with cleaned labels from a prepared one."""

from manyvoices.core.errors import InputError
from manyvoices.core.files import whole_folder
from manyvoices.core.kept import Kept
from manyvoices.core.params import ParamsFile
from manyvoices.corpora.dataset import Dataset
from manyvoices.quality.audit.params import CleanParams
from manyvoices.quality.audit.watching import Watched
from manyvoices.quality.cleaning import clean
from manyvoices.stages.layout import Layout
from manyvoices.stages.sources import digest_of_sources


def run(params: ParamsFile, track: str, name: str) -> None:
    key = f"{track}.cleaned.{name}"
    settings = params.get(key, CleanParams)
    if settings.dataset == name:
        raise InputError(f"{key} would replace the dataset that it cleans. Give it another name.")
    layout, code = Layout.of(params, track), digest_of_sources(params, "clean")
    kept = Kept(layout.resume / f"clean-{name}", code, Watched)
    with whole_folder(layout.data / name) as folder:
        clean(folder, Dataset(layout.data / settings.dataset), settings, kept)
    kept.release()
