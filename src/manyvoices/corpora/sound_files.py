"""A user's own sound files, named as the MLC-SLM reader would name them."""

import logging
from collections.abc import Collection, Iterable
from pathlib import Path

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.files import LITTER
from manyvoices.corpora.mlcslm import AUDIO_SUFFIXES, find_files
from manyvoices.formats.mlcslm import read_label_file
from manyvoices.formats.names import composed

log = logging.getLogger(__name__)

VIDEO_SUFFIXES = (".mp4", ".m4v", ".mov", ".mkv", ".webm", ".avi", ".mpg")


def sound_files(path: Path) -> dict[str, Path]:
    """The file `path`, or the audio at any depth in the folder `path`, by recording id."""
    if not path.is_dir():
        return {composed(path.stem): path}
    if found := {name: one.audio for name, one in find_files(path).items() if one.audio}:
        others = (file for file in path.rglob("*") if not file.name.startswith(LITTER))
        if videos := sorted(file for file in others if file.suffix.lower() in VIDEO_SUFFIXES):
            log.warning("Passing over the videos %s; name them one by one.", some_of(videos))
        return found
    raise InputError(
        f"{path} holds no MCoRec recording and no audio ({' '.join(AUDIO_SUFFIXES)}). "
        "Name videos and other files one by one."
    )


def spare_references(targets: Iterable[Path], inputs: Collection[Path]) -> None:
    """Refuse to replace an input, a label file, or a transcript that is kept beside its sound."""
    read = {path.resolve() for path in inputs}
    stems = {path.parent.resolve() / path.stem for path in inputs}
    for target in filter(Path.exists, targets):
        real = target.resolve()
        if real in read or real.with_suffix("") in stems or _holds_labels(target):
            raise InputError(
                f"{target} is an input, or may be a recording's own labels. Give another --out, "
                "or remove it."
            )


def _holds_labels(path: Path) -> bool:
    try:
        return path.suffix.lower() == ".txt" and bool(read_label_file(path))
    except InputError:
        return False
