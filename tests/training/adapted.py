"""A small adapted model and its run. As a script, one rank of that run under torchrun."""

import sys
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import torch
from torch import nn

from manyvoices.core.errors import InputError
from manyvoices.training.lora import add_lora
from manyvoices.training.params import ComputeParams, OptimiserParams, ScheduleParams
from manyvoices.training.ranks import Ranks, is_writer
from manyvoices.training.runner import Task, train
from manyvoices.training.sampling import dealt, draws
from manyvoices.training.weights import save_learnt

DECAY = 0.8
SCHEDULE = ScheduleParams(
    epochs=3,
    rates={"lora": 0.02, "unused": 0.02},
    warmup_share=0.2,
    decay="cosine",
    batch_size=3,
    global_batch=12,
    ema_decay=DECAY,
)
SHORT = SCHEDULE.model_copy(update={"epochs": None, "steps": 3})


class Packs:
    """Items of one to three examples."""

    costs = np.arange(22) % 3 + 1.0

    def collate(self, items):
        rows = [rng.normal(item / 10, 1, (int(self.costs[item]), 8)) for item, rng in items]
        return torch.tensor(np.concatenate(rows), dtype=torch.float32)

    def name(self, item):
        return str(item)


def new_task(dtype=torch.float32, before_batch=lambda: None):
    torch.manual_seed(0)
    body = nn.Sequential(nn.Linear(8, 16), nn.Tanh(), nn.Linear(16, 8)).to(dtype)
    model = nn.ModuleDict({"body": body, "unused": nn.Linear(2, 2)})
    parts = {"lora": add_lora(model, [r"body\.\d"], 4, 8, 0), "unused": [model["unused"]]}

    def loss(batch):
        before_batch()
        return 5 * (body(batch.to(dtype)).float() - batch.sin()).square().mean()

    return Task("adapted", model, parts, loss, Packs())


def fit(task, folder, schedule=SCHEDULE, precision="32-true", strategy="ddp"):
    optimiser = OptimiserParams(
        betas=(0.9, 0.98), weight_decay=0.1, clip_norm=1, precision=precision
    )
    compute = ComputeParams(device="cpu", checkpoint_minutes=0, strategy=strategy)
    return train(task, schedule, optimiser, compute, seed=7, resume_file=folder / "resume.pt")


def crash_after(batches):
    calls = iter(range(10_000))

    def count():
        if next(calls) == batches:
            raise ConnectionError("pre-empted")

    return count


BAD = next(draws(Packs.costs, SCHEDULE.budget, 7, skip=5)).items[0]  # in the second step


def with_a_bad_item(spoil):
    """`spoil` changes the loss of the batches that hold BAD, which one rank alone sees."""

    class Marked(Packs):
        def collate(self, items):
            return super().collate(items), any(item == BAD for item, _ in items)

    def loss(batch):
        return spoil(task.loss(batch[0])) if batch[1] else task.loss(batch[0])

    task = new_task()
    return replace(task, loss=loss, data=Marked())


SPOILERS = {
    "loss": lambda loss: loss + torch.inf,  # whose gradient is finite
    "gradient": lambda loss: loss + (loss - loss.detach()).sqrt(),  # the reverse
}


def with_branches():
    """Each batch uses one of two weights of one shape, and every step uses both."""
    task = new_task()
    task.model["unused"] = nn.ParameterList([torch.zeros(8), torch.zeros(8)])
    first_items = [
        draw.items for draw in islice(dealt(SHORT, Packs.costs, 7, 0, Ranks()), 0, 12, 4)
    ]

    class Marked(Packs):
        def collate(self, items):
            return super().collate(items), tuple(item for item, _ in items) in first_items

    def loss(batch):
        return task.loss(batch[0] + task.model["unused"][int(batch[1])])

    parts = {**task.parts, "unused": [task.model["unused"]]}
    return replace(task, loss=loss, data=Marked(), parts=parts)


def as_a_rank(folder, strategy):
    with suppress(ConnectionError):
        fit(new_task(before_batch=crash_after(9)), folder, strategy=strategy)
    assert (folder / "resume.pt").exists()
    task = new_task()
    trained = fit(task, folder, strategy=strategy)
    if is_writer():
        save_learnt(task.model, folder / "model.safetensors")
        torch.save([trained.averaged, trained.curves], folder / "result.pt")
    fit(task := with_branches(), folder / "branches", SHORT, strategy=strategy)
    save_learnt(task.model, folder / f"branches-{Ranks.current().own}.safetensors")
    for what, spoil in SPOILERS.items():
        try:
            fit(with_a_bad_item(spoil), folder / what, strategy=strategy)
        except InputError as error:
            (folder / f"{what}-{Ranks.current().own}.txt").write_text(str(error))


if __name__ == "__main__":
    for strategy in ("ddp", "zero2"):
        as_a_rank(Path(sys.argv[1], strategy), strategy)
