"""DeepSpeed ZeRO-2 as a Lightning strategy, on GPUs or CPUs.

Lightning's own refuses CPUs, casts the whole model, and stores pickles. Here DeepSpeed is given
only the learnt weights, which stay float32, so precision and checkpoints are as under DDP.
"""

import math
import os
from collections.abc import Callable, Mapping
from typing import Any

import torch
from lightning.fabric.utilities.apply_func import move_data_to_device
from lightning.pytorch import Trainer
from lightning.pytorch.strategies import DDPStrategy
from torch import Tensor, nn
from torch.optim import Optimizer

from manyvoices.core.errors import InputError
from manyvoices.training.ranks import gathered, host_group
from manyvoices.training.weights import learnt

BUCKET_WEIGHTS = 50_000_000


class Zero2(DDPStrategy):
    def __init__(self, clip_norm: float, note_gradient: Callable[[float], None]) -> None:
        super().__init__()
        self.clip_norm, self.note_gradient = clip_norm, note_gradient
        self.used: set[int] = set()  # the weights that have had a gradient here in this step

    def configure_ddp(self) -> None:
        """DeepSpeed reduces the gradients."""

    def setup(self, trainer: Trainer) -> None:
        super().setup(trainer)
        os.environ["DS_ACCELERATOR"] = self.root_device.type
        try:
            import deepspeed
        except ModuleNotFoundError:
            raise InputError(
                "compute.strategy is zero2, which needs the extra `deepspeed`. Install it with "
                "`pip install -c requirements.lock deepspeed`, or use ddp."
            ) from None
        # On a CPU this optional kernel would be compiled first, for minutes.
        deepspeed.ops.__compatible_ops__["deepspeed_shm_comm"] = False
        deepspeed.init_distributed(self._get_process_group_backend(), verbose=False)

        assert self.lightning_module is not None
        weights = nn.ParameterList(learnt(self.lightning_module).values())
        bucket = min(sum(weight.numel() for weight in weights), BUCKET_WEIGHTS) // 2 * 2
        sizes = {"reduce_bucket_size": bucket, "allgather_bucket_size": bucket}
        self.engine = deepspeed.initialize(
            model=weights,
            optimizer=self.optimizers[0],  # which from here on holds this rank's shard
            config={
                "train_micro_batch_size_per_gpu": 1,
                "gradient_accumulation_steps": trainer.accumulate_grad_batches,
                "gradient_clipping": self.clip_norm,
                "zero_optimization": {"stage": 2, **sizes},
            },
        )[0]

    def backward(self, closure_loss: Tensor, *_: Any, **__: Any) -> Tensor:
        self.engine.backward(self._on_every_weight(closure_loss), scale_wrt_gas=False)
        if self.engine.is_gradient_accumulation_boundary():
            self._update()
        else:
            self.engine.step()  # only counts the batch
        return closure_loss

    def _on_every_weight(self, loss: Tensor) -> Tensor:
        """A value with the gradient of `loss`, which Lightning has scaled already.

        DeepSpeed adds up the ranks' gradients in the order in which they arrive. So every rank must
        give one for every weight, in one order, whichever weights its batch has used.
        """
        weights = list(self.engine.module)
        gradients = torch.autograd.grad(loss, weights, allow_unused=True)
        self.used |= {n for n, gradient in enumerate(gradients) if gradient is not None}
        pairs = zip(weights, gradients, strict=True)
        return torch.stack(
            [(x * (0 if slope is None else slope)).sum() for x, slope in pairs]
        ).sum()

    def _update(self) -> None:
        """AdamW leaves a weight without a gradient alone. In a shard, it would decay."""
        weights, used = enumerate(self.engine.module), set().union(*gathered(self.used))
        unused = [(weight.data, weight.data.clone()) for n, weight in weights if n not in used]
        self.engine.step()
        for weight, before in unused:
            weight.copy_(before)
        self.used.clear()
        skipped = self.engine.optimizer.overflow
        self.note_gradient(math.inf if skipped else self.engine.get_global_grad_norm())

    def optimizer_step(
        self, optimizer: Optimizer, closure: Callable[[], Any], *_: Any, **__: Any
    ) -> Any:
        return closure()

    def optimizer_state(self, optimizer: Optimizer) -> dict[str, Any]:
        # Through the GPUs, rank 0's would have to hold all shards, and rank 0 would open every GPU.
        shard = move_data_to_device(self.optimizers[0].state_dict(), torch.device("cpu"))
        shards = [None] * self.world_size
        torch.distributed.gather_object(
            shard, shards if self.is_global_zero else None, group=host_group()
        )
        return {"shards": shards}

    def load_optimizer_state_dict(self, checkpoint: Mapping[str, Any]) -> None:
        shard = checkpoint["optimizer_states"][0]["shards"][self.global_rank]
        self.optimizers[0].load_state_dict(shard)
