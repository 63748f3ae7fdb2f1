"""Reads tensors without running code, and puts them into our modules under our names."""

import io
import pickle
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

import safetensors.torch
import torch
from safetensors import SafetensorError
from torch import Tensor, nn

from manyvoices.avasr.checkpoint import assign_weights
from manyvoices.avasr.importing.sources import Source
from manyvoices.core.errors import InputError, some_of

M = TypeVar("M", bound=nn.Module)
Weights = dict[str, Tensor]
Rules = Mapping[str, str]  # regular expressions and their replacements, applied in order


@dataclass(frozen=True)
class ShardIndex:
    weight_map: dict[str, str]  # key: file


def read_weights(source: Source) -> Weights:
    files = [source.weights.name]
    if source.weights.suffix == ".json":
        files = sorted(set(source.read_json(source.weights.name, ShardIndex).weight_map.values()))
    weights = {key: x for file in files for key, x in _read_file(source, file).items()}
    if broken := [key for key, x in weights.items() if not x.isfinite().all()]:
        raise InputError(
            f"{source} has values that are not finite in {some_of(broken, 5)}. "
            "Take a checkpoint from before its training diverged."
        )
    return weights


def _read_file(source: Source, name: str) -> Weights:
    content, label = source.read(name), source.label(name)
    if name.endswith(".safetensors"):
        try:
            return safetensors.torch.load(content)
        except SafetensorError as error:
            raise InputError(f"{label} is damaged ({error}). Download it again.") from None
    way_out = "Download it again, or have its maker save the state dict alone, as safetensors."
    try:
        loaded = torch.load(io.BytesIO(content), "cpu", weights_only=True)
    except pickle.UnpicklingError:
        raise InputError(
            f"{label} is damaged, or holds Python objects, which could run code. {way_out}"
        ) from None
    except Exception as error:  # what the unpickler raises depends on where the damage lies
        raise InputError(f"{label} is damaged ({type(error).__name__}). {way_out}") from None
    if not isinstance(loaded, dict) or not all(
        isinstance(key, str) and isinstance(x, Tensor) for key, x in loaded.items()
    ):
        raise InputError(f"{label} is not a mapping of names to tensors. {way_out}")
    return dict(loaded)


def split(weights: Weights, pattern: str) -> tuple[Weights, Weights]:
    """The weights whose keys start with `pattern`, and the others."""
    matching = {key: x for key, x in weights.items() if re.match(pattern, key)}
    return matching, {key: x for key, x in weights.items() if key not in matching}


def renamed(weights: Weights, rules: Rules, source: object) -> Weights:
    origins: dict[str, str] = {}
    for key in weights:
        name = key
        for pattern, replacement in rules.items():
            name = re.sub(pattern, replacement, name)
        if origins.setdefault(name, key) != key:
            raise InputError(
                f"{source} has both {origins[name]} and {key}, which are one weight. Remove one."
            )
    return {name: weights[key] for name, key in origins.items()}


def filled(build: Callable[[], M], weights: Weights, source: object) -> M:
    """The module that `build` makes, holding exactly `weights`."""
    # A trial without memory first: a misfit then fails at once, however large the stated shape.
    with torch.device("meta"):
        assign_weights(build(), {key: x.to("meta") for key, x in weights.items()}, source)
    module = build()
    assign_weights(module, weights, source)
    return module.eval()
