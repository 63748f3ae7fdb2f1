"""A folder with a manifest and the media that it names, such as mouth cropping writes.

Paths in the manifest are relative to the folder, so the folder can be moved.
"""

from dataclasses import replace
from pathlib import Path

from manyvoices.core.errors import InputError
from manyvoices.core.files import inside
from manyvoices.core.types import Recording, Track
from manyvoices.corpora.dataset import MANIFEST
from manyvoices.corpora.reading import Fault, attempt, gathered
from manyvoices.formats.json_files import parse_foreign_json
from manyvoices.formats.manifest import manifest_rows
from manyvoices.formats.names import as_stored


def read(folder: Path) -> list[Recording]:
    source = as_stored(folder / MANIFEST)
    if not source.is_file():
        raise InputError(
            f"{folder} has no {MANIFEST}. Give a folder that mouth cropping wrote, "
            "<out>/<track>/mouths/<name>."
        )

    def recording(place: str, line: str) -> Recording | Fault:
        # A line that cannot be parsed has no id, so its place stands in.
        found = attempt(place.rpartition(", ")[2], parse_foreign_json, line, Recording, place)
        return found if isinstance(found, Fault) else attempt(found.id, _placed, found, source)

    return gathered(recording(*row) for row in manifest_rows(source))


def _placed(recording: Recording, source: Path) -> Recording:
    def located(path: str) -> str:
        return str(as_stored(inside(source.parent, path, source)))

    def placed(track: Track) -> Track:
        activity = track.activity_path and located(track.activity_path)
        return replace(track, path=located(track.path), activity_path=activity)

    return replace(
        recording,
        audio=tuple(replace(piece, path=located(piece.path)) for piece in recording.audio),
        speakers=tuple(
            replace(speaker, tracks=tuple(map(placed, speaker.tracks)))
            for speaker in recording.speakers
        ),
    )
