"""The longform system: an adapter, its pinned base and the settings that it was scored with."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from manyvoices.core.files import Header, read_versioned, write_json
from manyvoices.longform.decode_params import DecodeParams
from manyvoices.longform.model_folder import copy_model
from manyvoices.longform.transcriber import Transcriber
from manyvoices.quality import lineage

FORMAT = 1
SETTINGS = "system.json"


@dataclass(frozen=True)
class Stored(Header):
    settings: DecodeParams


def bundle(folder: Path, model: Path, settings: DecodeParams) -> None:
    """Fill `folder` with all that `load_system` needs."""
    copy_model(model, folder)
    shutil.copyfile(model / lineage.FILE, folder / lineage.FILE)
    write_json(folder / SETTINGS, Stored(FORMAT, settings))


def load_system(model: Path | str, device: str = "auto") -> Transcriber:
    """`model` is a bundle; or a bare model's folder or hub id, which gets the default settings."""
    settings = DecodeParams()
    if (path := Path(model, SETTINGS)).exists():
        settings = read_versioned(path, Stored, FORMAT).settings
    return Transcriber.load(model, settings, device)
