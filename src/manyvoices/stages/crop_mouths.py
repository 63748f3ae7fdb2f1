"""Crops the mouths of a corpus that ships whole faces."""

from manyvoices.core.files import whole_folder
from manyvoices.core.params import ParamsFile
from manyvoices.corpora.cropping import crop_corpus
from manyvoices.corpora.dataset import SourceParams
from manyvoices.corpora.subset import write_left_out
from manyvoices.stages.layout import Layout


def run(params: ParamsFile, track: str, name: str) -> None:
    source = params.get(f"{track}.crops.{name}", SourceParams)
    with whole_folder(Layout.of(params, track).root / "mouths" / name) as folder:
        selection = source.select()
        crop_corpus(folder, selection.recordings, source.path)
        write_left_out(folder, selection.left_out)
