"""A model on disk: its shape in JSON, its weights in safetensors, and its tokenizer."""

from dataclasses import dataclass
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from tokenizers import Tokenizer
from torch import Tensor, nn

from manyvoices.avasr.config import ModelConfig, VisualConfig
from manyvoices.avasr.model import AVParakeet
from manyvoices.avasr.tokenizer import FILE as TOKENIZER
from manyvoices.avasr.tokenizer import load_tokenizer, save_tokenizer
from manyvoices.avasr.visual import VisualEncoder
from manyvoices.core.errors import InputError, some_of
from manyvoices.core.files import Header, read_versioned, write_json

FORMAT = 1
CONFIG, WEIGHTS = "model.json", "model.safetensors"
FILES = (CONFIG, WEIGHTS, TOKENIZER)


@dataclass(frozen=True)
class Stored(Header):
    model: ModelConfig


@dataclass(frozen=True)
class StoredVisual(Header):
    visual: VisualConfig


def save_model(folder: Path, model: AVParakeet, tokenizer: Tokenizer) -> None:
    write_json(folder / CONFIG, Stored(FORMAT, model.config))
    save_weights(folder, model)
    save_tokenizer(tokenizer, folder)


def load_model(folder: Path) -> tuple[AVParakeet, Tokenizer]:
    if absent := [name for name in FILES if not (folder / name).is_file()]:
        raise InputError(f"{folder} lacks {some_of(absent)}. Give the folder of a trained model.")
    model = AVParakeet(read_versioned(folder / CONFIG, Stored, FORMAT).model)
    load_weights(folder, model)
    return model.eval(), load_tokenizer(folder)


def save_visual(folder: Path, encoder: VisualEncoder) -> None:
    write_json(folder / CONFIG, StoredVisual(FORMAT, encoder.config))
    save_weights(folder, encoder)


def load_visual(folder: Path) -> VisualEncoder:
    encoder = VisualEncoder(read_versioned(folder / CONFIG, StoredVisual, FORMAT).visual)
    load_weights(folder, encoder)
    return encoder.eval()


def save_weights(folder: Path, module: nn.Module) -> None:
    weights = {
        name: tensor.detach().cpu().contiguous() for name, tensor in module.state_dict().items()
    }
    save_file(weights, folder / WEIGHTS, {"manyvoices_format": str(FORMAT)})


def load_weights(folder: Path, module: nn.Module) -> None:
    try:
        weights = load_file(folder / WEIGHTS)
    except SafetensorError as error:
        raise InputError(f"{folder / WEIGHTS} is damaged ({error}). Restore the file.") from None
    assign_weights(module, weights, folder / WEIGHTS)


def assign_weights(module: nn.Module, weights: dict[str, Tensor], source: object) -> None:
    """Load `weights`, which must have exactly the module's keys and shapes."""
    wanted: dict[str, torch.Size] = {name: x.shape for name, x in module.state_dict().items()}
    shared = sorted(wanted.keys() & weights.keys())
    faults = {
        "missing": sorted(wanted.keys() - weights.keys()),
        "unexpected": sorted(weights.keys() - wanted.keys()),
        "of another shape": [name for name in shared if weights[name].shape != wanted[name]],
    }
    if found := [f"{kind}: {some_of(names, 5)}" for kind, names in faults.items() if names]:
        raise InputError(
            f"{source} does not fit the model ({'; '.join(found)}). "
            "Check that it is the checkpoint that the parameters describe."
        )
    module.load_state_dict(weights)
