"""Questions laid out in one row, for `attention`."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from manyvoices.qa.attention import Blocks

Tokens = tuple[int, ...]


@dataclass(frozen=True)
class Tree:
    """A prompt, and continuations that each see the prompt but not each other."""

    prompt: Tokens
    branches: tuple[Tokens, ...] = ()

    def __len__(self) -> int:
        return len(self.prompt) + sum(map(len, self.branches))


@dataclass(frozen=True)
class Row:
    tokens: Tensor
    depths: Tensor  # each token's position, counted from the end of the prefix
    blocks: Blocks
    starts: list[int]  # of each tree


def lay_out(trees: Sequence[Tree], device: torch.device) -> Row:
    lengths = np.array([len(tree) for tree in trees])
    places = np.arange(lengths.max())
    real = places < lengths[:, None]
    tokens: list[int] = []
    depths: list[int] = []
    branch = np.zeros(real.shape, int)  # branch 0 is the prompt
    for number, tree in enumerate(trees):
        runs = (tree.prompt, *tree.branches)
        branch[number, : len(tree)] = np.repeat(np.arange(len(runs)), list(map(len, runs)))
        for index, run in enumerate(runs):
            tokens += run
            first = len(tree.prompt) if index else 0
            depths += range(first, first + len(run))
    seen = branch[:, None]
    visible = (places <= places[:, None]) & ((seen == 0) | (seen == branch[..., None]))
    starts = lengths.cumsum() - lengths
    arrays = ((starts[:, None] + places) * real, np.flatnonzero(real), visible)
    return Row(
        torch.tensor(tokens, device=device),
        torch.tensor(depths, device=device),
        Blocks(*(torch.from_numpy(array).to(device) for array in arrays)),
        starts.tolist(),
    )
