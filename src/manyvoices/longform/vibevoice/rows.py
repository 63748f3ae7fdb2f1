"""Running a language model on several sequences of different lengths, without padding.

The new tokens of all rows go through the layers as one sequence, so the weights are read once a
step. Only attention is taken row by row, each over its own keys.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate
from typing import Any

import torch
from torch import Tensor
from torch.nn.attention.bias import causal_lower_right
from torch.nn.functional import scaled_dot_product_attention
from transformers import AttentionInterface

ATTENTION = "manyvoices_rows"
SPARE_POSITIONS = 1024


class Memory:
    """One row's keys and values. Lowering `length` forgets the positions from there on."""

    def __init__(self) -> None:
        self.length = 0
        self._layers: dict[int, Tensor] = {}  # (keys and values, 1, heads, capacity, head width)

    def extended(self, layer: int, new: Tensor) -> Tensor:
        stop = self.length + new.shape[3]
        held = self._layers.get(layer, new[..., :0, :])
        if held.shape[3] < stop:
            room = new.new_empty(*new.shape[:3], stop - self.length + SPARE_POSITIONS, new.shape[4])
            held = self._layers[layer] = torch.cat([held[..., : self.length, :], room], 3)
        held[..., self.length : stop, :] = new
        return held[..., :stop, :]


def read(language_model: Any, embeddings: Tensor, rows: Sequence[tuple[Memory, int]]) -> Tensor:
    """Feed each memory its count of the (positions, width) `embeddings`, within `by_rows`.

    Returns each row's last state.
    """
    positions = [memory.length + n for memory, count in rows for n in range(count)]
    states: Tensor = language_model(
        inputs_embeds=embeddings[None],
        position_ids=torch.tensor([positions], device=embeddings.device),
        attention_mask={"full_attention": None},
        use_cache=False,
        rows=rows,
    ).last_hidden_state
    for memory, count in rows:
        memory.length += count
    return states[0, [stop - 1 for stop in accumulate(count for _, count in rows)]]


@contextmanager
def by_rows(language_model: Any) -> Iterator[None]:
    AttentionInterface.register(ATTENTION, _attend)
    usual = language_model.config._attn_implementation
    language_model.set_attn_implementation(ATTENTION)
    try:
        yield
    finally:
        language_model.set_attn_implementation(usual)


def _attend(
    module: Any,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    _: None,
    *,
    rows: Sequence[tuple[Memory, int]],
    scaling: float,
    **__: Any,
) -> tuple[Tensor, None]:
    counts = [count for _, count in rows]
    parts = zip(
        rows, query.split(counts, 2), torch.stack([key, value]).split(counts, 3), strict=True
    )
    outputs = [
        _attend_row(queries, memory.extended(module.layer_idx, new), scaling)
        for (memory, _), queries, new in parts
    ]
    return torch.cat(outputs, 2).transpose(1, 2), None


def _attend_row(query: Tensor, held: Tensor, scale: float) -> Tensor:
    """Tensors are (1, heads, positions, head width), and the queries are the last positions."""
    key, value = held
    count, length = query.shape[2], key.shape[2]
    if query.is_cpu and count < length:
        # Heads that share their keys become positions of one head, so the keys are read once.
        grouped = query.reshape(1, key.shape[1], -1, query.shape[3])
        mask = None
        if count > 1:
            mask = query.new_zeros(grouped.shape[2], length)
            later = query.new_full((count, count), -torch.inf).triu(1)
            mask[:, -count:] = later.repeat(len(mask) // count, 1)
        output = scaled_dot_product_attention(grouped, key, value, mask, scale=scale)
        return output.reshape(query.shape)
    causal = causal_lower_right(count, length)
    return scaled_dot_product_attention(query, key, value, causal, scale=scale, enable_gqa=True)
