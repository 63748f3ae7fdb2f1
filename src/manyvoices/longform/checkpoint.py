"""Loading a backbone with its adapter, and saving the adapter."""

from pathlib import Path

import torch
from torch import nn

from manyvoices.longform.backbone import Backbone
from manyvoices.longform.model_folder import (
    ADAPTER,
    CONFIG,
    Base,
    backbone_module,
    base_files,
    kind_of,
    read_model,
    write_model,
)
from manyvoices.training.lora import add_lora, merge_lora
from manyvoices.training.params import LoraParams
from manyvoices.training.weights import load_learnt, save_learnt


def load(model: Path | str, device: torch.device, precision: str) -> Backbone:
    """A model's folder, or the folder or hub id of an untuned base. `precision` is float32 or
    bfloat16."""
    folder = Path(model)
    if (folder / CONFIG).is_file():
        stored = read_model(folder)
        base, lora = stored.base, stored.lora
    else:
        base, lora = Base(kind_of(str(model)), str(model)), None
    with base_files(base, folder) as files:
        backbone: Backbone = backbone_module(base.kind).load(files, precision)
    if lora:
        adapt(backbone, lora)
        load_learnt(backbone.model, folder / ADAPTER)
        # Added to bfloat16 weights, much of a small update would round away.
        if all(weight.dtype == torch.float32 for weight in backbone.model.parameters()):
            merge_lora(backbone.model)
    backbone.model.to(device).eval()
    return backbone


def adapt(backbone: Backbone, lora: LoraParams) -> list[nn.Module]:
    backbone.model.requires_grad_(False)
    targets = lora.targets or backbone.lora_targets
    return add_lora(backbone.model, targets, lora.rank, lora.alpha, lora.dropout)


def save(folder: Path, backbone: Backbone, base: Base, lora: LoraParams) -> None:
    # Stored in full, so that the adapter still loads if a backbone's usual targets change.
    targets = tuple(lora.targets or backbone.lora_targets)
    write_model(folder, base, lora.model_copy(update={"targets": targets}))
    save_learnt(backbone.model, folder / ADAPTER)
