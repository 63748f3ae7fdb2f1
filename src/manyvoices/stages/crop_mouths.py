"""Crops the mouths of a corpus that ships whole faces."""

from manyvoices.core.files import whole_folder
from manyvoices.core.params import ParamsFile
from manyvoices.corpora.cropping import crop_corpus
from manyvoices.corpora.dataset import SourceParams
from manyvoices.stages.layout import Layout


def run(params: ParamsFile, track: str, name: str) -> None:
    source = params.get(f"{track}.crops.{name}", SourceParams)
    with whole_folder(Layout.of(params, track).root / "mouths" / name) as folder:
        crop_corpus(folder, source.read(), source.path)
