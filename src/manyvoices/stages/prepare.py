"""Reads one corpus into a prepared dataset."""

from manyvoices.core.files import whole_folder
from manyvoices.core.params import ParamsFile
from manyvoices.corpora.dataset import DatasetParams
from manyvoices.quality.prepare import prepare
from manyvoices.stages.layout import Layout

AUDIO_ONLY = ("mlcslm",)
NO_VIDEO = 0  # as a frame size


def run(params: ParamsFile, track: str, name: str) -> None:
    dataset = params.get(f"{track}.datasets.{name}", DatasetParams)
    frame_size = NO_VIDEO if track in AUDIO_ONLY else params.get(f"{track}.frame_size", int)
    with whole_folder(Layout.of(params, track).data / name) as folder:
        prepare(folder, dataset, frame_size)
