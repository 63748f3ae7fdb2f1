"""AdamW, and Muon for models that must learn from nothing in few steps."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from manyvoices.training.device import has_fast_bfloat16
from manyvoices.training.params import OptimiserParams

MUON_MOMENTUM = 0.9
NEWTON_SCHULZ = (3.4445, -4.7750, 2.0315)  # Jordan et al., 2024
NEWTON_SCHULZ_STEPS = 5
ADAMW_UPDATE_RMS = 0.2  # Muon's updates are scaled to this, so one rate serves both methods


def make_optimiser(
    parts: Sequence[tuple[nn.Module, float]], params: OptimiserParams
) -> torch.optim.Optimizer:
    """`parts` pairs each module with its peak rate."""
    groups = [{"params": list(module.parameters()), "lr": rate} for module, rate in parts]
    kind = Muon if params.method == "muon" else torch.optim.AdamW
    return kind(groups, betas=params.betas, weight_decay=params.weight_decay, fused=True)


class Muon(torch.optim.AdamW):
    """Orthogonalised momentum for weight matrices and convolutions; AdamW for everything else.

    torch's own Muon takes neither convolutions nor the other parameters.
    """

    def step(self, closure: Callable[[], Any] | None = None) -> Any:
        loss = closure() if closure else None
        with torch.no_grad():
            for group in self.param_groups:
                self._step_matrices(group)
        super().step()
        return loss

    def _step_matrices(self, group: dict[str, Any]) -> None:
        by_shape: dict[torch.Size, list[Tensor]] = defaultdict(list)
        for weight in group["params"]:
            if weight.grad is not None and weight.ndim > 1 and min(weight.flatten(1).shape) >= 16:
                by_shape[weight.shape].append(weight)
        for weights in by_shape.values():
            gradients = torch.stack([weight.grad for weight in weights if weight.grad is not None])
            state = self.state[weights[0]]  # holds the momentum of all weights of this shape
            if not state:
                state.update(step=torch.zeros(()), momentum=torch.zeros_like(gradients))
            state["momentum"].lerp_(gradients, 1 - MUON_MOMENTUM)
            ahead = gradients.lerp(state["momentum"], MUON_MOMENTUM).flatten(2)
            size = group["lr"] * ADAMW_UPDATE_RMS * max(ahead.shape[1:]) ** 0.5
            updates = _orthogonalised(ahead).reshape(gradients.shape).unbind()
            torch._foreach_mul_(weights, 1 - group["lr"] * group["weight_decay"])
            torch._foreach_add_(weights, updates, alpha=-size)
            for weight in weights:
                weight.grad = None  # so that AdamW leaves it alone


def _orthogonalised(matrices: Tensor) -> Tensor:
    """(count, rows, columns), with the singular values of each brought near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonalised(matrices.mT).mT
    linear, cubic, quintic = NEWTON_SCHULZ
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    if has_fast_bfloat16(matrices.device):
        matrices = matrices.bfloat16()
    for _ in range(NEWTON_SCHULZ_STEPS):
        gram = matrices @ matrices.mT
        polynomial = torch.baddbmm(gram, gram, gram, beta=cubic, alpha=quintic)
        matrices = torch.baddbmm(matrices, polynomial, matrices, beta=linear)
    return matrices.float()
