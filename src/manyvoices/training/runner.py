"""One Lightning runner for every model. A track brings its model, loss and data."""

import gc
import logging
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Generic, Self, TypeVar

import numpy as np
import torch
from lightning.fabric.plugins.environments.lightning import LightningEnvironment
from lightning.fabric.plugins.environments.torchelastic import TorchElasticEnvironment
from lightning.pytorch import Callback, LightningModule, Trainer
from lightning.pytorch.strategies import DDPStrategy, Strategy
from lightning.pytorch.utilities.types import OptimizerLRScheduler
from torch import Tensor, nn
from torch.utils.data import DataLoader

from manyvoices.core.errors import InputError, some_of
from manyvoices.training.averaging import Average
from manyvoices.training.batch_norm import SharedStatistics
from manyvoices.training.device import pick_device
from manyvoices.training.finite import RequireFinite
from manyvoices.training.history import Curves
from manyvoices.training.monitor import Monitor
from manyvoices.training.optimisers import make_optimiser
from manyvoices.training.params import ComputeParams, OptimiserParams, ScheduleParams
from manyvoices.training.ranks import Ranks
from manyvoices.training.resume import SafeCheckpointIO, SaveNowAndThen, serve_until_parent_ends
from manyvoices.training.sampling import Draw, Loader, Source, dealt, steps_of
from manyvoices.training.weights import learnt, unfrozen_state
from manyvoices.training.zero import Zero2

log = logging.getLogger(__name__)

B = TypeVar("B")


@dataclass(frozen=True)
class Task(Generic[B]):
    name: str
    model: nn.Module
    parts: Mapping[str, Sequence[nn.Module]]  # what the schedule's rates refer to
    loss: Callable[[B], Tensor]
    data: Source[B]  # a batch is a tensor, a collection of them, or has a method `to(device)`
    judge: Callable[[], float] | None = None  # the model's error on dev, to choose a checkpoint


@dataclass(frozen=True)
class Trained:
    curves: Curves
    averaged: Mapping[str, Tensor]  # the learnt weights' moving average; empty without ema_decay


def train(
    task: Task[B],
    schedule: ScheduleParams,
    optimiser: OptimiserParams,
    compute: ComputeParams,
    *,
    seed: int,
    resume_file: Path,
) -> Trained:
    """Train `task.model` in place, going on from `resume_file` if an earlier attempt left one.

    The caller names that file after all that determines the run, and removes it once the result
    is safely stored.
    """
    if unknown := sorted(schedule.rates.keys() - task.parts.keys()):
        raise InputError(
            f"The schedule of {task.name} has a rate for {some_of(unknown)}, "
            f"but the model's parts are {some_of(task.parts)}."
        )
    task.model.requires_grad_(False)
    for module in (module for name in schedule.rates for module in task.parts[name]):
        module.requires_grad_()
    average = Average(task.model, schedule.ema_decay) if schedule.ema_decay else None
    if schedule.steps == 0:
        return Trained({}, average.weights if average else {})
    if not len(task.data.costs):
        raise InputError(f"{task.name} has no training example. Check its set and datasets.")
    ranks = Ranks.current()
    if schedule.batches_a_step % ranks.count:
        raise InputError(
            f"A step of {task.name} has {schedule.batches_a_step} batches, which {ranks.count} "
            "ranks cannot share evenly. Change its schedule's global_batch or batch, or the ranks."
        )
    if compute.threads:
        torch.set_num_threads(compute.threads)
    if resume_file.exists() and not ranks.own:
        log.warning("Continuing %s from %s", task.name, resume_file)

    for library in ("lightning.pytorch", "lightning.fabric"):
        logging.getLogger(library).setLevel(logging.ERROR)
    monitor = Monitor(f"Training {task.name}", task.judge, schedule.select_every)
    finite = RequireFinite(task.name, task.data.name)
    callbacks: list[Callback] = [finite, *([SharedStatistics()] if ranks.count > 1 else [])]
    callbacks += [monitor, SaveNowAndThen(resume_file, compute.checkpoint_minutes)]
    trainer = Trainer(
        accelerator=pick_device(compute.device).type,
        devices=ranks.on_node,
        num_nodes=ranks.count // ranks.on_node,
        strategy=_strategy(compute, optimiser, finite),
        accumulate_grad_batches=schedule.batches_a_step // ranks.count,
        use_distributed_sampler=False,
        precision=optimiser.precision,
        max_steps=steps_of(schedule, task.data.costs, seed),
        callbacks=[*callbacks, average] if average else callbacks,
        plugins=[
            SafeCheckpointIO(),
            TorchElasticEnvironment() if ranks.count > 1 else LightningEnvironment(),
        ],
        logger=False,
        enable_checkpointing=False,
        enable_progress_bar=False,
        enable_model_summary=False,
    )
    with warnings.catch_warnings():
        # Lightning's advice on workers, frozen modules and mid-epoch resuming does not apply.
        warnings.filterwarnings("ignore", module=r"lightning\.")
        fitted = _Module(task, schedule, optimiser, compute, seed, finite).train()
        trainer.fit(fitted, ckpt_path=resume_file if resume_file.exists() else None)
    task.model.eval()
    return Trained(monitor.curves, average.weights if average else {})


def optimiser_shards(compute: ComputeParams, optimiser: OptimiserParams) -> int:
    """Muon needs whole matrices, which ZeRO-2 would cut up."""
    is_sharded = compute.strategy == "zero2" and optimiser.method != "muon"
    return Ranks.current().count if is_sharded else 1


def _strategy(
    compute: ComputeParams, optimiser: OptimiserParams, finite: RequireFinite
) -> Strategy | str:
    ranks = Ranks.current()
    if ranks.count == 1:
        return "auto"
    if optimiser_shards(compute, optimiser) > 1:
        return Zero2(optimiser.clip_norm, finite.note_gradient)
    if compute.strategy == "zero2" and not ranks.own:
        log.warning("Muon's state cannot be sharded, so the ranks train under ddp.")
    # Some weights are never used, such as a ViT's on audio alone.
    return DDPStrategy(find_unused_parameters=True, broadcast_buffers=False)


class _Module(LightningModule):
    def __init__(
        self,
        task: Task[Any],
        schedule: ScheduleParams,
        optimiser: OptimiserParams,
        compute: ComputeParams,
        seed: int,
        finite: RequireFinite,
    ) -> None:
        super().__init__()
        self.task, self.schedule, self.settings = task, schedule, optimiser
        self.compute, self.seed, self.finite = compute, seed, finite
        self.model = task.model
        self.learning = [module for name in schedule.rates for module in task.parts[name]]
        self.learnt = list(learnt(self.model).values())
        self.strict_loading = False

    def on_save_checkpoint(self, checkpoint: dict[str, Any]) -> None:
        checkpoint["state_dict"] = unfrozen_state(self)

    def train(self, mode: bool = True) -> Self:
        """Frozen parts keep their batch statistics and do without dropout."""
        super().train(mode)
        for part in (module for modules in self.task.parts.values() for module in modules):
            part.train(mode and part in self.learning)
        return self

    def train_dataloader(self) -> DataLoader[Any]:
        # A forked loader that collected this process's media decoders would wait on their threads.
        gc.collect()
        costs, done = self.task.data.costs, self.trainer.global_step
        return DataLoader(
            Loader(self.task.data, self.seed),  # type: ignore[arg-type]
            sampler=dealt(self.schedule, costs, self.seed, done, Ranks.current()),
            batch_size=None,
            collate_fn=_unchanged,
            num_workers=self.compute.loader_workers,
            worker_init_fn=serve_until_parent_ends,
        )

    def training_step(self, drawn: tuple[dict[str, Any], Any], _: int) -> Tensor:
        draw, batch = Draw(**drawn[0]), drawn[1]
        # Seeding each step makes dropout the same whether or not the run was interrupted.
        seeds = np.random.SeedSequence([self.seed, self.global_step, draw.slot])
        torch.manual_seed(seeds.generate_state(1)[0])
        loss = self.task.loss(batch)
        self.finite.note_loss(loss, draw.items)
        return loss * draw.weight

    def configure_gradient_clipping(self, *_: Any, **__: Any) -> None:
        # Lightning's own clipping refuses the fused optimiser under mixed precision.
        norm = nn.utils.clip_grad_norm_(self.learnt, self.settings.clip_norm, foreach=True)
        self.finite.note_gradient(norm)

    def configure_optimizers(self) -> OptimizerLRScheduler:
        parts = [(nn.ModuleList(self.task.parts[n]), r) for n, r in self.schedule.rates.items()]
        optimiser = make_optimiser(parts, self.settings)
        steps = self.trainer.max_steps
        scheduler = torch.optim.lr_scheduler.LambdaLR(
            optimiser, lambda completed: self.schedule.rate_factor(completed, steps)
        )
        return {
            "optimizer": optimiser,
            "lr_scheduler": {"scheduler": scheduler, "interval": "step"},
        }


def _unchanged(drawn: B) -> B:
    return drawn
