"""A model on disk: the base that it names, how it is asked, and the weights that learnt.

Only loading needs torch.
"""

import shutil
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.files import (
    digest_of_files,
    read_versioned,
    write_json,
)
from manyvoices.core.hub import copy_checkpoint, weight_files
from manyvoices.qa.model_params import AnswerParams, BackboneParams, ChatParams
from manyvoices.qa.sources import with_pinned_sources
from manyvoices.training.params import LoraParams

if TYPE_CHECKING:
    from torch import nn

    from manyvoices.qa.answering import ModelAnswerer
    from manyvoices.qa.backbone import Backbone

FORMAT = 1
CONFIG, WEIGHTS = "model.json", "model.safetensors"
LORA = "lora"
OWN_BASES = "base"  # in a copy of a model: each source that was a folder, under its digest


@dataclass(frozen=True, kw_only=True)
class Description:
    format: int = FORMAT
    backbone: BackboneParams  # a source on the hub is pinned to its revision
    digests: dict[str, str]  # of the weights of each source that is a folder
    chat: ChatParams
    lora: LoraParams | None = None
    learnt: tuple[str, ...] = ()  # the parts in the weights file, which an untuned model lacks

    @classmethod
    def untuned(cls, backbone: BackboneParams, chat: ChatParams) -> "Description":
        pinned = with_pinned_sources(backbone)
        return cls(backbone=pinned, digests=_local_digests(pinned), chat=chat)

    @classmethod
    def read(cls, folder: Path) -> "Description":
        if not (folder / CONFIG).is_file():
            raise InputError(f"{folder} has no {CONFIG}. Give the folder of a qa model.")
        return read_versioned(folder / CONFIG, cls, FORMAT)

    def write(self, folder: Path) -> None:
        write_json(folder / CONFIG, self)

    def based_in(self, folder: Path) -> "Description":
        """With the copies that the model's `folder` holds in place of the sources themselves."""
        copies = {name: folder / OWN_BASES / digest for name, digest in self.digests.items()}
        moved = {name: str(copy) for name, copy in copies.items() if copy.is_dir()}
        source, encoder = (
            name and moved.get(name, name) for name in (self.backbone.source, self.backbone.encoder)
        )
        return replace(
            self,
            backbone=replace(self.backbone, source=source, encoder=encoder),
            digests={moved.get(name, name): digest for name, digest in self.digests.items()},
        )

    def require_unchanged(self) -> None:
        found = _local_digests(self.backbone)
        if changed := [name for name, then in self.digests.items() if found.get(name) != then]:
            raise InputError(
                f"The base weights in {some_of(changed)} are gone or have changed since this model "
                "was made. Restore them, or start anew with `dvc repro --force qa-base`."
            )

    def tuned(self, chat: ChatParams, lora: LoraParams, parts: list[str]) -> "Description":
        """This model once `parts` have learnt."""
        adapters = lora if LORA in parts else None
        return replace(self, chat=chat, lora=adapters, learnt=tuple(sorted(parts)))


def _local_digests(params: BackboneParams) -> dict[str, str]:
    """What pins the sources that are folders, and so have no revision."""
    return {
        name: digest_of_files(*weight_files(Path(name)))
        for name in (params.source, params.encoder)
        if name and Path(name).is_dir()
    }


def copy_model(folder: Path, target: Path) -> None:
    """Make `target` a folder that loads anywhere. A source that is a folder goes with it."""
    description = Description.read(folder).based_in(folder)
    description.require_unchanged()
    for name in [CONFIG, WEIGHTS] if description.learnt else [CONFIG]:
        shutil.copyfile(folder / name, target / name)
    for source, digest in description.digests.items():
        copy_checkpoint(Path(source), target / OWN_BASES / digest)


def build(description: Description, device: str) -> "tuple[Backbone, dict[str, list[nn.Module]]]":
    """The base with new adapters, and its parts, for `device` but not yet on it. Those that learn
    are float32."""
    from manyvoices.qa.backbone import load_backbone
    from manyvoices.training.device import pick_device

    description.require_unchanged()
    backbone = load_backbone(description.backbone, pick_device(device))
    parts = {name: list(modules) for name, modules in backbone.parts().items()}
    if description.lora:
        parts[LORA] = adapt(backbone, description.lora)
    if unknown := [name for name in description.learnt if name not in parts]:
        raise InputError(
            f"A {description.backbone.kind} model has no part {some_of(unknown)}. "
            f"Give rates only for {some_of(dict.fromkeys([*parts, LORA]))}."
        )
    for module in (module for name in description.learnt for module in parts[name]):
        module.float()
    return backbone.eval(), parts


def adapt(backbone: "Backbone", lora: LoraParams) -> "list[nn.Module]":
    from manyvoices.training.lora import add_lora

    targets = lora.targets or backbone.lora_targets
    return add_lora(backbone, targets, lora.rank, lora.alpha, lora.dropout)


def load_weights(backbone: "Backbone", folder: Path) -> None:
    from manyvoices.training.weights import load_learnt

    if Description.read(folder).learnt:
        load_learnt(backbone, folder / WEIGHTS)


def load_answerer(
    folder: Path, params: AnswerParams | None = None, device: str = "auto"
) -> "ModelAnswerer":
    from manyvoices.qa.answering import ModelAnswerer
    from manyvoices.training.device import pick_device

    description = Description.read(folder).based_in(folder)
    backbone, _ = build(description, device)
    load_weights(backbone, folder)
    backbone.to(pick_device(device))
    return ModelAnswerer(backbone, description.chat, params or AnswerParams())
