"""Boolean masks in which True marks what may be used."""

import torch
from torch import Tensor


def valid_frames(lengths: Tensor, frames: int) -> Tensor:
    """(batch, frames)"""
    return torch.arange(frames, device=lengths.device) < lengths[:, None]


def attention_mask(valid: Tensor, reach: int | None) -> Tensor:
    """(batch, 1, queries or 1, keys): the valid keys, within any `reach` of the query."""
    mask = valid[:, None, None, :]
    if reach is None:
        return mask
    position = torch.arange(valid.shape[1], device=valid.device)
    near = (position[:, None] - position).abs() <= reach
    return mask & (near | ~valid[:, None, :, None])  # a padded query with no key would give NaN
