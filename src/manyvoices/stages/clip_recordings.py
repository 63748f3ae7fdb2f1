"""Simulates MCoRec-style recordings from the user's clips."""

from pathlib import Path

from manyvoices.core.files import whole_folder
from manyvoices.core.params import ParamsFile
from manyvoices.corpora.watched import require_watched
from manyvoices.simulation.from_clips import ClipRecordingParams, simulate_splits


def run(params: ParamsFile, name: str) -> None:
    settings = params.get(f"simulate.{name}", ClipRecordingParams)
    require_watched(settings.clips.path)
    with whole_folder(params.get("out", Path) / name) as folder:
        simulate_splits(folder, settings, params.get("seed", int))
