"""Reads one corpus into a prepared dataset."""

from manyvoices.core.files import whole_folder
from manyvoices.core.kept import Kept
from manyvoices.core.params import ParamsFile
from manyvoices.corpora.dataset import DatasetParams
from manyvoices.corpora.watched import require_watched
from manyvoices.quality.decoded import Decoded
from manyvoices.quality.prepare import prepare
from manyvoices.stages.layout import Layout
from manyvoices.stages.sources import digest_of_sources

AUDIO_ONLY = ("mlcslm",)
NO_VIDEO = 0  # as a frame size


def run(params: ParamsFile, track: str, name: str) -> None:
    dataset = params.get(f"{track}.datasets.{name}", DatasetParams)
    require_watched(dataset.path)
    frame_size = NO_VIDEO if track in AUDIO_ONLY else params.get(f"{track}.frame_size", int)
    layout, code = Layout.of(params, track), digest_of_sources(params, "prepare")
    kept = Kept(layout.resume / f"prepare-{name}", code, Decoded)
    with whole_folder(layout.data / name) as folder:
        prepare(folder, dataset, frame_size, kept)
    kept.release()
