"""Attention for many questions behind one prefix: each sees the prefix and itself.

Tokens lie in one row without padding. No mask ever spans the prefix, and the prefix is not copied
for each question, so time and memory are those of one long sequence.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import pad, scaled_dot_product_attention
from transformers import AttentionInterface

NAME = "shared_prefix"
EXTRA = 8  # channels added to a head; fused kernels need a multiple of 8

# (layer, queries, keys, values, scale) to the output. All are (heads, tokens, width).
Route = Callable[[int, Tensor, Tensor, Tensor, float], Tensor]


class Memory(NamedTuple):
    keys: Tensor
    values: Tensor


@dataclass(frozen=True)
class Blocks:
    """Where each question's tokens lie among a group's, and which of them see which."""

    slots: Tensor  # (questions, length): an index for each place; padding repeats any token
    real: Tensor  # (tokens,): each token's place in the flattened slots
    visible: Tensor  # (questions, length, keys)


@dataclass(frozen=True)
class Packed:
    """Training: for each recording in turn, a prefix of this length and then its questions."""

    groups: Sequence[tuple[int, Blocks]]

    def __call__(self, _: int, query: Tensor, key: Tensor, value: Tensor, scale: float) -> Tensor:
        sizes = [size for prefix, blocks in self.groups for size in (prefix, len(blocks.real))]
        pieces = zip(*(x.split(sizes, 1) for x in (query, key, value)), strict=True)
        outputs = []
        for _prefix, blocks in self.groups:
            heard, keys, values = next(pieces)
            outputs.append(_causal(heard, keys, values, scale))
            prefix = _widened(keys, values)
            asking, keys, values = next(pieces)
            own = Memory(keys[:, blocks.slots], values[:, blocks.slots])
            outputs.append(_behind(asking, prefix, own, blocks, scale))
        return torch.cat(outputs, 1)


@dataclass(frozen=True)
class Prefix:
    """Runs a prefix alone, and keeps each layer's keys and values."""

    length: int
    layers: dict[int, Memory] = field(default_factory=dict)

    def __call__(
        self, layer: int, query: Tensor, key: Tensor, value: Tensor, scale: float
    ) -> Tensor:
        self.layers[layer] = _widened(key, value)
        return _causal(query, key, value, scale)


@dataclass(frozen=True)
class Behind:
    """Runs questions behind a kept prefix. With `earlier`, their keys and values join those of
    former passes, so that replies can be generated."""

    prefix: Prefix
    blocks: Blocks
    earlier: dict[int, Memory] | None = None

    def __call__(
        self, layer: int, query: Tensor, key: Tensor, value: Tensor, scale: float
    ) -> Tensor:
        own = Memory(key[:, self.blocks.slots], value[:, self.blocks.slots])
        if self.earlier is not None:
            if layer in self.earlier:
                own = Memory(*(torch.cat(x, 2) for x in zip(self.earlier[layer], own, strict=True)))
            self.earlier[layer] = own
        return _behind(query, self.prefix.layers[layer], own, self.blocks, scale)


def _causal(query: Tensor, key: Tensor, value: Tensor, scale: float) -> Tensor:
    # Repeated, since CUDA has no fused float32 kernel for grouped heads.
    key, value = (x.repeat_interleave(len(query) // len(x), 0)[None] for x in (key, value))
    return scaled_dot_product_attention(query[None], key, value, is_causal=True, scale=scale)[0]


def _widened(keys: Tensor, values: Tensor) -> Memory:
    """The prefix with `EXTRA` more channels, and a stand-in position that has only those."""
    keys, values = (pad(x, (0, EXTRA, 0, 1)) for x in (keys, values))
    keys[:, -1, -EXTRA:] = values[:, -1, -EXTRA:] = 1
    return Memory(keys, values)


def _behind(query: Tensor, prefix: Memory, own: Memory, blocks: Blocks, scale: float) -> Tensor:
    """One softmax over the prefix and the token's own question, from an unmasked fused kernel.

    Attention within the questions is small, and is done first. Each query then carries the log of
    its total weight there in its extra channels, where only the stand-in's key meets it. So the
    stand-in wins just the share that the question would have, and its value reports that share.
    """
    heads, _, width = query.shape
    shared = len(own.keys)  # key heads, each of which serves several query heads
    with torch.autocast(query.device.type, enabled=False):
        padded = query[:, blocks.slots].unflatten(0, (shared, -1)).float()
        scores = torch.einsum("kgbqd,kbld->kgbql", padded * scale, own.keys.float())
        scores = scores.masked_fill(~blocks.visible, -torch.inf)
        within = torch.einsum("kgbql,kbld->kgbqd", scores.softmax(-1), own.values.float())
        within = within.reshape(heads, -1, width)[:, blocks.real]
        total = scores.logsumexp(-1).reshape(heads, -1, 1)[:, blocks.real] / scale
        dtype = prefix.values.dtype
        coarse = total.to(dtype)  # and a second channel for what bfloat16 rounds away
        carried = torch.cat([query.to(dtype), coarse, (total - coarse).to(dtype)], -1)
        carried = pad(carried, (0, EXTRA - 2)).reshape(1, shared, -1, width + EXTRA)
        outside = scaled_dot_product_attention(
            carried, prefix.keys[None].to(dtype), prefix.values[None], scale=scale
        ).reshape(heads, -1, width + EXTRA)
        return (outside[..., :width] + outside[..., -1:] * within).to(dtype)


def _attend(
    module: nn.Module,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attention_mask: None,
    *,
    scaling: float,
    route: Route,
    **_: Any,
) -> tuple[Tensor, None]:
    layer: Any = module.layer_idx
    return route(layer, query[0], key[0], value[0], scaling).transpose(0, 1)[None], None


AttentionInterface.register(NAME, _attend)
