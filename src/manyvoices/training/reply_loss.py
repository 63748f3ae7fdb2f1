"""Cross-entropy over a large vocabulary, without the logits of all positions at once."""

from typing import Any

import torch
from torch import Tensor, nn

CHUNK_LOGITS = 1 << 26  # 256 MB in float32: 440 positions of a 152k vocabulary


def reply_loss(hidden: Tensor, head: nn.Linear, targets: Tensor, weights: Tensor) -> Tensor:
    """The sum of `weights` times the cross-entropy of `head(hidden)`, for (N, width) states."""
    if type(head) is not nn.Linear or head.bias is not None:
        raise TypeError("The head must be a plain linear layer without a bias or an adapter.")
    loss: Tensor = _ReplyLoss.apply(hidden, head.weight, targets, weights.float())
    return loss


class _ReplyLoss(torch.autograd.Function):
    """Takes each chunk's gradient while its logits exist, so that none is computed twice."""

    @staticmethod
    def forward(ctx: Any, hidden: Tensor, head: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
        device = hidden.device.type
        dtype = (
            torch.get_autocast_dtype(device) if torch.is_autocast_enabled(device) else head.dtype
        )
        states, matrix = hidden.to(dtype), head.to(dtype)
        loss = weights.new_zeros(())
        to_hidden = torch.empty_like(hidden)
        to_head = torch.zeros_like(head, dtype=torch.float32) if ctx.needs_input_grad[1] else None
        size = max(CHUNK_LOGITS // len(head), 1)
        for rows in (slice(start, start + size) for start in range(0, len(hidden), size)):
            wanted, weight = targets[rows, None], weights[rows, None]
            log_p = (states[rows] @ matrix.T).log_softmax(1, dtype=torch.float32)
            loss -= (log_p.gather(1, wanted) * weight).sum()
            slope = log_p.exp_().mul_(weight).scatter_add_(1, wanted, -weight).to(dtype)
            to_hidden[rows] = slope @ matrix
            if to_head is not None:
                to_head += slope.T @ states[rows]
        ctx.save_for_backward(to_hidden, to_head)
        return loss

    @staticmethod
    def backward(ctx: Any, scale: Tensor) -> tuple[Tensor, Tensor | None, None, None]:
        to_hidden, to_head = ctx.saved_tensors
        return to_hidden * scale, None if to_head is None else to_head * scale, None, None
