import multiprocessing
import signal
import subprocess
from dataclasses import replace
from itertools import count, islice
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from torch import nn

from manyvoices.core import journal
from manyvoices.core.errors import InputError
from manyvoices.training import monitor
from manyvoices.training.optimisers import Muon
from manyvoices.training.params import ComputeParams, OptimiserParams, ScheduleParams
from manyvoices.training.runner import Task, train
from manyvoices.training.sampling import draws

SCHEDULE = ScheduleParams(
    steps=30, rates={"body": 0.01, "head": 0.05}, warmup_steps=3, decay="cosine", batch_seconds=8
)


class Points:
    """A regression whose every draw is noisy, as augmented data is."""

    costs = np.ones(36)

    def collate(self, items):
        rows = [np.sin(item * np.arange(16)) + rng.normal(0, 0.1, 16) for item, rng in items]
        return torch.tensor(np.array(rows), dtype=torch.float32)

    def name(self, item):
        return f"point {item}"


def new_task(crash_at=None):
    torch.manual_seed(0)
    body, head = (
        nn.Sequential(nn.Linear(16, 32), nn.BatchNorm1d(32), nn.Dropout()),
        nn.Linear(32, 1),
    )
    model, calls = nn.Sequential(body, head), iter(range(1000))

    def loss(batch):
        if next(calls) == crash_at:
            raise ConnectionError("pre-empted")
        return (model(batch)[:, 0].float() - batch[:, 1]).square().mean()

    return Task("toy", model, {"body": [body], "head": [head]}, loss, Points())


def fit(task, folder, schedule=SCHEDULE, method="adamw", workers=0, minutes=0):
    optimiser = OptimiserParams(
        method=method, betas=(0.9, 0.98), weight_decay=0.01, clip_norm=1, precision="32-true"
    )
    compute = ComputeParams(loader_workers=workers, checkpoint_minutes=minutes)
    return train(task, schedule, optimiser, compute, seed=7, resume_file=folder / "resume.pt")


@pytest.mark.parametrize("method", ["adamw", "muon"])
def test_an_interrupted_run_ends_exactly_as_an_unbroken_one(tmp_path, method):
    unbroken, resumed = new_task(), new_task(crash_at=15)  # too few calls for a fresh start
    curves = fit(unbroken, tmp_path / "a", method=method)
    points = Points().collate([(item, np.random.default_rng(item)) for item in range(36)])
    assert unbroken.loss(points) < points[:, 1].var()  # it beats any constant
    for crash_at in (7, 11):
        with pytest.raises(ConnectionError):
            fit(new_task(crash_at), tmp_path / "b", method=method)
    assert fit(resumed, tmp_path / "b", method=method, workers=1) == curves
    torch.testing.assert_close(
        resumed.model.state_dict(), unbroken.model.state_dict(), rtol=0, atol=0
    )


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGUSR1])
def test_a_stop_signal_saves_the_step_that_it_interrupts(tmp_path, number):
    task, calls, handler = new_task(), count(1), signal.getsignal(number)

    def loss(batch):
        if next(calls) == 4:
            for process in (*multiprocessing.active_children(), multiprocessing.current_process()):
                if process.pid not in others:
                    subprocess.run(["sh", "-c", f"kill -{number:d} {process.pid}"], check=True)
        return task.loss(batch)

    others = {process.pid for process in multiprocessing.active_children()}
    with pytest.raises(SystemExit, match="saved after step 4"):
        fit(replace(task, loss=loss), tmp_path, workers=1, minutes=60)
    assert torch.load(tmp_path / "resume.pt", weights_only=True)["global_step"] == 4
    assert signal.getsignal(number) == handler


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="no device that is always full")
def test_a_full_disk_is_named_and_leaves_the_last_checkpoint(tmp_path, monkeypatch):
    opened, calls = Path.open, count(1)

    def filling(path, *arguments, **options):
        full = path.name == "resume.pt" and next(calls) == 3
        return opened(Path("/dev/full") if full else path, *arguments, **options)

    monkeypatch.setattr(Path, "open", filling)
    with pytest.raises(OSError, match=r"No space left on device: .*resume\.pt"):
        fit(new_task(), tmp_path)
    assert [file.name for file in tmp_path.iterdir()] == ["resume.pt"]
    assert torch.load(tmp_path / "resume.pt", weights_only=True)["global_step"] == 2


def test_slow_steps_are_reported_between_the_curves_points_but_not_stored(tmp_path, monkeypatch):
    monkeypatch.setattr(monitor, "CURVE_POINTS", 3)
    monkeypatch.setattr(monitor, "REPORT_SECONDS", 0)
    points = []
    with journal.reported_to(SimpleNamespace(point=lambda *point: points.append(point))):
        curves = fit(new_task(), tmp_path, minutes=60).curves
    assert [step for _, step, _ in points] == list(range(1, 31))
    assert curves == {"loss": [(step, value) for name, step, value in points if name == "loss"]}


def test_a_part_without_a_rate_keeps_its_weights_and_statistics(tmp_path):
    task, fresh = new_task(), new_task()
    fit(task, tmp_path, SCHEDULE.model_copy(update={"rates": {"head": 0.05}}))
    torch.testing.assert_close(
        task.model[0].state_dict(), fresh.model[0].state_dict(), rtol=0, atol=0
    )
    assert not torch.equal(task.model[1].weight, fresh.model[1].weight)


def test_the_best_judged_weights_are_kept(tmp_path):
    task, errors, seen = new_task(), iter([0.5, 0.2, 0.4]), []

    def judge():
        assert not task.model[0].training
        seen.append(task.model[1].weight.detach().to("cpu", copy=True))
        return next(errors)

    curves = fit(
        replace(task, judge=judge), tmp_path, SCHEDULE.model_copy(update={"select_every": 12})
    )
    assert curves.curves["selection_error"] == [(12, 0.5), (24, 0.2), (30, 0.4)]
    assert [torch.equal(task.model[1].weight, weights) for weights in seen] == [False, True, False]


def test_a_loss_that_is_not_finite_names_its_batch(tmp_path):
    task = new_task()
    with pytest.raises(InputError, match=r"is nan at step 1, on point \d+"):
        fit(replace(task, loss=lambda batch: task.loss(batch) * torch.nan), tmp_path)


def test_noam_peaks_at_the_stated_rate():
    noam = SCHEDULE.model_copy(update={"decay": "noam", "warmup_steps": 10_000})
    for step in (1, 500, 10_000, 40_000):
        published = 0.08 * 1024**-0.5 * min(step**-0.5, step * 10_000**-1.5)
        assert 2.5e-5 * noam.rate_factor(step - 1, 50_000) == pytest.approx(published)


@pytest.mark.parametrize("shape", [(32, 64), (64, 32)])
def test_muon_steps_as_torchs_own_does(shape):
    torch.manual_seed(0)
    ours, stock = (nn.Parameter(torch.zeros(shape)) for _ in range(2))
    optimisers = (
        Muon([ours], lr=0.1, weight_decay=0.1),
        torch.optim.Muon([stock], 0.1, 0.1, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
    )
    for gradient in torch.randn(4, *shape):
        ours.grad, stock.grad = gradient.clone(), gradient.clone()
        for optimiser in optimisers:
            optimiser.step()
    assert (ours - stock).norm() < 0.03 * stock.norm()


@given(st.lists(st.floats(0.5, 30), min_size=1, max_size=200), st.integers(0, 99))
def test_an_epoch_has_each_item_once_in_batches_within_the_budget(lengths, seed):
    costs = np.array(lengths)
    drawn = list(islice(draws(costs, 20, seed), len(costs) + 3))
    first = [draw.items for draw in drawn if draw.epoch == 0]
    assert sorted(item for items in first for item in items) == list(range(len(costs)))
    assert all(len(items) == 1 or len(items) * costs[list(items)].max() <= 20 for items in first)
    assert next(draws(costs, 20, seed, skip=2)) == drawn[2]
