"""Crops the mouths of a corpus that ships whole faces."""

from manyvoices.core.files import whole_folder
from manyvoices.core.kept import Kept
from manyvoices.core.params import ParamsFile
from manyvoices.corpora.cropping import Made, crop_corpus
from manyvoices.corpora.dataset import SourceParams
from manyvoices.corpora.subset import write_left_out
from manyvoices.corpora.watched import require_watched
from manyvoices.stages.layout import Layout
from manyvoices.stages.sources import digest_of_sources


def run(params: ParamsFile, track: str, name: str) -> None:
    source = params.get(f"{track}.crops.{name}", SourceParams)
    require_watched(source.path)
    layout, code = Layout.of(params, track), digest_of_sources(params, "crop_mouths")
    kept = Kept(layout.resume / f"crop-{name}", code, Made)
    with whole_folder(layout.root / "mouths" / name) as folder:
        selection = source.select()
        crop_corpus(folder, selection.recordings, source.path, kept)
        write_left_out(folder, selection.left_out)
    kept.release()
