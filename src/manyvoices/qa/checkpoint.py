"""A model on disk: the base that it names, how it is asked, and the weights that learnt.

Only loading needs torch.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.files import check_format, digest_of_files, read_json, write_json
from manyvoices.qa.model_params import AnswerParams, BackboneParams, ChatParams
from manyvoices.qa.sources import BASE_WEIGHTS, with_pinned_sources
from manyvoices.training.params import LoraParams

if TYPE_CHECKING:
    from torch import nn

    from manyvoices.qa.answering import ModelAnswerer
    from manyvoices.qa.backbone import Backbone

FORMAT = 1
CONFIG, WEIGHTS = "model.json", "model.safetensors"
LORA = "lora"


@dataclass(frozen=True)
class Header:
    format: int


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
        check_format(read_json(folder / CONFIG, Header).format, FORMAT, folder / CONFIG)
        return read_json(folder / CONFIG, cls)

    def write(self, folder: Path) -> None:
        write_json(folder / CONFIG, self)

    def tuned(self, chat: ChatParams, lora: LoraParams, parts: list[str]) -> "Description":
        """This model once `parts` have learnt."""
        adapters = lora if LORA in parts else None
        return replace(self, chat=chat, lora=adapters, learnt=tuple(sorted(parts)))


def _local_digests(params: BackboneParams) -> dict[str, str]:
    """What pins the sources that are folders, and so have no revision."""
    return {
        name: digest_of_files(*sorted(Path(name).glob(BASE_WEIGHTS)))
        for name in (params.source, params.encoder)
        if name and Path(name).is_dir()
    }


def build(description: Description, device: str) -> "tuple[Backbone, dict[str, list[nn.Module]]]":
    """The base with new adapters, and its parts. Those that learn are float32."""
    from manyvoices.qa.backbone import load_backbone
    from manyvoices.training.device import pick_device

    found = _local_digests(description.backbone)
    if changed := [name for name, then in description.digests.items() if found.get(name) != then]:
        raise InputError(
            f"The base weights in {some_of(changed)} are gone or have changed since this model was "
            "made. Restore them, or start anew with `dvc repro --force qa-base`."
        )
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

    description = Description.read(folder)
    backbone, _ = build(description, device)
    load_weights(backbone, folder)
    return ModelAnswerer(backbone, description.chat, params or AnswerParams())
