"""A folder with a manifest and the media that it names, such as mouth cropping writes.

Paths in the manifest are relative to the folder, so the folder can be moved.
"""

from dataclasses import replace
from pathlib import Path

from manyvoices.core.errors import InputError
from manyvoices.core.files import inside
from manyvoices.core.types import Recording, Track
from manyvoices.corpora.dataset import MANIFEST
from manyvoices.formats.manifest import read_manifest


def read(folder: Path) -> list[Recording]:
    source = folder / MANIFEST
    if not source.is_file():
        raise InputError(
            f"{folder} has no {MANIFEST}. Give a folder that mouth cropping wrote, "
            "<out>/<track>/mouths/<name>."
        )

    def located(path: str) -> str:
        return str(inside(folder, path, source))

    def placed(track: Track) -> Track:
        activity = track.activity_path and located(track.activity_path)
        return replace(track, path=located(track.path), activity_path=activity)

    return [
        replace(
            recording,
            audio=tuple(replace(piece, path=located(piece.path)) for piece in recording.audio),
            speakers=tuple(
                replace(speaker, tracks=tuple(map(placed, speaker.tracks)))
                for speaker in recording.speakers
            ),
        )
        for recording in read_manifest(source)
    ]
