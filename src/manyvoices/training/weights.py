"""The weights that training changes, stored without the frozen model around them."""

from pathlib import Path

from safetensors import SafetensorError
from safetensors.torch import load_file, save_file
from torch import Tensor, nn

from manyvoices.core.errors import InputError, some_of


def learnt(model: nn.Module) -> dict[str, nn.Parameter]:
    return {name: weight for name, weight in model.named_parameters() if weight.requires_grad}


def unfrozen_state(model: nn.Module) -> dict[str, Tensor]:
    """All that a step can change: learnt weights, and buffers such as batch statistics."""
    every = model.named_parameters(remove_duplicate=False)
    frozen = {name for name, weight in every if not weight.requires_grad}
    return {name: value for name, value in model.state_dict().items() if name not in frozen}


def save_learnt(model: nn.Module, file: Path) -> None:
    save_file({name: x.detach().cpu().contiguous() for name, x in learnt(model).items()}, file)


def load_learnt(model: nn.Module, file: Path) -> None:
    try:
        unexpected = model.load_state_dict(load_file(file), strict=False).unexpected_keys
    except (SafetensorError, FileNotFoundError, RuntimeError) as error:
        raise InputError(f"Cannot load {file}: {error}. Restore it, or train it again.") from None
    if unexpected:
        raise InputError(
            f"{file} has weights that its model lacks ({some_of(unexpected, 3)}). "
            "Load it on the base that it was trained on."
        )
