"""A model's folder: `model.json` names the base, and `model.safetensors` holds any adapter."""

import importlib
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.files import (
    Header,
    digest_of_files,
    read_json,
    read_versioned,
    write_json,
)
from manyvoices.core.hub import CHECKPOINT_FILES, copy_checkpoint, fetch, pinned, weight_files
from manyvoices.longform.model_params import BackboneParams, kinds
from manyvoices.training.params import LoraParams

if TYPE_CHECKING:
    # They are imported by their kind. Naming them here puts them in the stages' code listings.
    from manyvoices.longform.backbones import vibevoice, whisper  # noqa: F401

FORMAT = 1
CONFIG, ADAPTER = "model.json", "model.safetensors"
OWN_BASE = "base"  # in a copy of a model, the base that came from a local folder


@dataclass(frozen=True)
class Base:
    """The untuned model: from the hub at one revision, from a folder, or drawn from a seed."""

    kind: str
    source: str | None = None
    random: dict[str, int] | None = None
    seed: int = 0
    digest: str | None = None  # of the weights, where no revision pins them

    def __str__(self) -> str:
        name = self.source or f"random {self.kind}"
        return f"{name}#{self.digest}" if self.digest else name


@dataclass(frozen=True)
class Stored(Header):
    base: Base
    lora: LoraParams | None = None  # None for the untuned base


@dataclass(frozen=True)
class Published:
    """What is read of a transformers `config.json`."""

    model_type: str


def write_model(folder: Path, base: Base, lora: LoraParams | None = None) -> None:
    write_json(folder / CONFIG, Stored(FORMAT, base, lora))


def read_model(folder: Path) -> Stored:
    return read_versioned(folder / CONFIG, Stored, FORMAT)


def copy_model(folder: Path, target: Path) -> None:
    """Make `target` a folder that loads anywhere. A base from a local folder goes with it."""
    stored = read_model(folder)
    target.mkdir(parents=True, exist_ok=True)
    for name in [CONFIG, ADAPTER] if stored.lora else [CONFIG]:
        shutil.copyfile(folder / name, target / name)
    if stored.base.source and stored.base.digest:
        with base_files(stored.base, folder) as files:
            copy_checkpoint(files, target / OWN_BASE)


def backbone_module(kind: str) -> ModuleType:
    if kind not in kinds():
        raise InputError(f"This release has no backbone {kind!r}. Upgrade manyvoices.")
    return importlib.import_module(f"manyvoices.longform.backbones.{kind}")


def kind_of(source: str) -> str:
    """The backbone whose name starts the model type of a published model."""
    model_type = read_json(fetch(source, ["config.json"]) / "config.json", Published).model_type
    if fitting := [kind for kind in kinds() if model_type.startswith(kind)]:
        return max(fitting, key=len)
    raise InputError(f"{source} is a {model_type} model. Give one of {some_of(kinds())}.")


def pin(params: BackboneParams, seed: int) -> Base:
    """Fetch the base, and note exactly which weights it has."""
    if params.source is None:
        base = Base(params.kind, random=params.random, seed=seed)
        with base_files(base) as files:
            return replace(base, digest=_digest(files))
    if (kind := kind_of(params.source)) != params.kind:
        raise InputError(f"{params.source} is a {kind} model, not {params.kind}. Change its kind.")
    files = fetch(params.source, CHECKPOINT_FILES)
    digest = _digest(files) if Path(params.source).exists() else None
    return Base(kind, pinned(params.source, files), digest=digest)


@contextmanager
def base_files(base: Base, model: Path | None = None) -> Iterator[Path]:
    """The base in transformers' format, checked to be the one that `model` was made from."""
    with tempfile.TemporaryDirectory() as scratch:
        if base.source is None:
            files = Path(scratch)
            backbone_module(base.kind).write_random(files, base.random, base.seed)
        elif base.digest is None:
            files = fetch(base.source, CHECKPOINT_FILES)
        else:
            files = model / OWN_BASE if model and (model / OWN_BASE).is_dir() else Path(base.source)
        if base.digest and _digest(files) != base.digest:
            raise InputError(
                f"{model} was made from {base}, whose weights have changed since. Restore them, "
                "or start from the new ones with `dvc repro --force longform-base`."
            )
        yield files


def _digest(files: Path) -> str:
    if weights := weight_files(files):
        return digest_of_files(*weights)
    raise InputError(
        f"There is no model.safetensors in {files}. Put the base model there, as "
        "`save_pretrained` writes it."
    )
