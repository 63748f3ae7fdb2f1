"""Low-rank adapters, put into a model in place so that it keeps its class and its methods."""

import logging
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from peft import LoraConfig, inject_adapter_in_model
from peft.tuners.lora import LoraLayer
from torch import Tensor, nn

from manyvoices.core.errors import InputError, some_of

log = logging.getLogger(__name__)


def add_lora(
    model: nn.Module, targets: Sequence[str], rank: int, alpha: float, dropout: float
) -> list[nn.Module]:
    """Adapt each linear layer whose whole name matches a target, and freeze all else.

    Returns the adapters, as a part for the runner. They are float32 whatever the model is.
    What was adapted is logged at the first gradient, and so only in training.
    """
    linear = [name for name, module in model.named_modules() if isinstance(module, nn.Linear)]
    chosen: set[str] = set()
    for target in targets:
        try:
            matched = set(filter(re.compile(target).fullmatch, linear))
        except re.error as error:
            raise InputError(
                f"The LoRA target {target} is no regular expression: {error}"
            ) from None
        if not matched:
            raise InputError(
                f"The LoRA target {target} matches no linear layer. A target must match a whole "
                f"name, such as {some_of(_kinds(linear), 30)}."
            )
        chosen |= matched
    exactly = "|".join(map(re.escape, sorted(chosen)))
    config = LoraConfig(r=rank, lora_alpha=alpha, lora_dropout=dropout, target_modules=exactly)  # type: ignore[arg-type]
    inject_adapter_in_model(config, model)

    adapters = nn.ModuleList(
        part
        for layer in model.modules()
        if isinstance(layer, LoraLayer)
        for part in (layer.lora_dropout, layer.lora_A, layer.lora_B)
    ).float()
    count = sum(weight.numel() for weight in adapters.parameters())
    summary = f"{count} weights in {len(chosen)} layers, {some_of(_kinds(chosen))}"

    def announce(_gradient: Tensor) -> None:
        log.info("LoRA: %s", summary)
        for hook in hooks:
            hook.remove()

    hooks = [weight.register_hook(announce) for weight in adapters.parameters()]
    return list(adapters)


@contextmanager
def without_lora(model: nn.Module) -> Iterator[None]:
    """The model computes as its base does meanwhile."""
    layers = [layer for layer in model.modules() if isinstance(layer, LoraLayer)]
    for layer in layers:
        layer.enable_adapters(False)
    try:
        yield
    finally:
        for layer in layers:
            layer.enable_adapters(True)


def merge_lora(model: nn.Module) -> None:
    """Fold the adapters into their layers and remove them, for quicker decoding."""
    for name, layer in list(model.named_modules()):
        if isinstance(layer, LoraLayer):
            layer.merge()
            model.set_submodule(name, layer.get_base_layer())


def _kinds(names: Sequence[str] | set[str]) -> list[str]:
    return sorted({re.sub(r"\.\d+\.", ".N.", name) for name in names})
