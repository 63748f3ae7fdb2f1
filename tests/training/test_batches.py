"""Accumulation, averaging and ranks."""

import re
from itertools import islice

import numpy as np
import pytest
import torch
from pydantic import ValidationError
from safetensors.torch import load_file

from manyvoices.core.errors import InputError
from manyvoices.training.params import ScheduleParams
from manyvoices.training.ranks import Ranks
from manyvoices.training.sampling import Loader, dealt, steps_of
from manyvoices.training.weights import learnt
from tests.training import adapted
from tests.training.adapted import DECAY, SCHEDULE, Packs, crash_after, fit, new_task
from tests.training.launching import torchrun

STEPS = steps_of(SCHEDULE, Packs.costs, 7)


def copy_of(model):
    return {name: weight.detach().clone() for name, weight in learnt(model).items()}


def test_epochs_show_every_item_that_often():
    seen = islice(dealt(SCHEDULE, Packs.costs, 7, 0, Ranks()), 4 * STEPS)
    counts = np.bincount([item for draw in seen for item in draw.items])
    assert counts.min() == 3
    assert counts.sum() - 3 * len(counts) <= 3 * SCHEDULE.batch_size  # the last step's filling


def test_a_step_is_that_of_one_batch_of_all_its_examples(tmp_path):
    ours, plain = new_task(), new_task()
    fit(ours, tmp_path)
    weights = list(learnt(plain.model).values())
    optimiser = torch.optim.AdamW(weights, betas=(0.9, 0.98), weight_decay=0.1)
    stream, loader = dealt(SCHEDULE, Packs.costs, 7, 0, Ranks()), Loader(Packs(), 7)
    for step in range(STEPS):
        optimiser.param_groups[0]["lr"] = 0.02 * SCHEDULE.rate_factor(step, STEPS)
        optimiser.zero_grad()
        plain.loss(torch.cat([loader[draw][1] for draw in islice(stream, 4)])).backward()
        torch.nn.utils.clip_grad_norm_(weights, 1)
        optimiser.step()
    torch.testing.assert_close(ours.model.state_dict(), plain.model.state_dict(), atol=1e-5, rtol=0)


@pytest.mark.parametrize(
    ("dtype", "precision"), [(torch.float32, "32-true"), (torch.bfloat16, "bf16-mixed")]
)
def test_the_average_has_the_closed_form_and_leaves_training_alone(tmp_path, dtype, precision):
    seen = []
    task = new_task(dtype, lambda: seen.append(copy_of(task.model)))
    averaged = fit(task, tmp_path / "a", precision=precision).averaged
    first, *stepped = [*seen[::4], copy_of(task.model)]
    assert len(stepped) == STEPS
    for name, average in averaged.items():
        terms = (DECAY**age * weights[name].double() for age, weights in enumerate(stepped[::-1]))
        closed = DECAY**STEPS * first[name] + (1 - DECAY) * sum(terms)
        assert average.dtype == torch.float32
        torch.testing.assert_close(average.double(), closed, atol=1e-6, rtol=0)

    without = new_task(dtype)
    schedule = SCHEDULE.model_copy(update={"ema_decay": None})
    assert not fit(without, tmp_path / "b", schedule, precision).averaged
    torch.testing.assert_close(copy_of(without.model), stepped[-1], atol=0, rtol=0)


def test_a_crash_within_a_step_changes_neither_weights_nor_average(tmp_path):
    unbroken, resumed = new_task(), new_task(before_batch=crash_after(4 * STEPS - 8))
    expected = fit(unbroken, tmp_path / "a")
    for batches in (6, 11):
        with pytest.raises(ConnectionError):
            fit(new_task(before_batch=crash_after(batches)), tmp_path / "b")
    stored = torch.load(tmp_path / "b/resume.pt", weights_only=True)["state_dict"]
    assert not any("base_layer" in name for name in stored)
    trained = fit(resumed, tmp_path / "b")
    assert trained.curves == expected.curves
    torch.testing.assert_close(trained.averaged, expected.averaged, atol=0, rtol=0)
    torch.testing.assert_close(copy_of(resumed.model), copy_of(unbroken.model), atol=0, rtol=0)


@pytest.fixture(scope="module")
def two_ranks(tmp_path_factory):
    torchrun(adapted.__file__, folder := tmp_path_factory.mktemp("ranks"))
    return folder


@pytest.mark.slow
@pytest.mark.xdist_group("two ranks")
@pytest.mark.parametrize("strategy", ["ddp", "zero2"])
def test_two_interrupted_ranks_end_as_one_process_does(two_ranks, tmp_path, strategy):
    task = new_task()
    expected = fit(task, tmp_path)
    weights = load_file(two_ranks / strategy / "model.safetensors")
    averaged, curves = torch.load(two_ranks / strategy / "result.pt", weights_only=True)
    torch.testing.assert_close(weights, learnt(task.model), atol=1e-5, rtol=0)
    torch.testing.assert_close(averaged, expected.averaged, atol=1e-5, rtol=0)
    np.testing.assert_allclose(curves["loss"], expected.curves["loss"], atol=1e-5)


@pytest.mark.slow
@pytest.mark.xdist_group("two ranks")
@pytest.mark.parametrize("strategy", ["ddp", "zero2"])
def test_the_ranks_batches_may_use_different_weights(two_ranks, tmp_path, strategy):
    fit(task := adapted.with_branches(), tmp_path, adapted.SHORT)
    assert all(weight.any() for weight in task.model["unused"])
    for rank in range(2):
        weights = load_file(two_ranks / strategy / f"branches-{rank}.safetensors")
        torch.testing.assert_close(weights, learnt(task.model), atol=1e-5, rtol=0)


def refusal(what, folder):
    with pytest.raises(InputError) as caught:
        fit(adapted.with_a_bad_item(adapted.SPOILERS[what]), folder)
    return str(caught.value)


def without_order(message):
    return sorted(re.findall(r"\w+", message.replace("nan", "inf")))


@pytest.mark.parametrize("what", adapted.SPOILERS)
def test_what_is_not_finite_names_its_items_and_is_never_saved(tmp_path, what):
    named = re.match(
        rf"The {what} of adapted is \w+ at step 2, on (.*?)\.", refusal(what, tmp_path)
    )
    assert str(adapted.BAD) in named[1].split(", ")
    saved = torch.load(tmp_path / "resume.pt", weights_only=True)["state_dict"]
    assert all(weight.isfinite().all() for weight in saved.values())


@pytest.mark.slow
@pytest.mark.xdist_group("two ranks")
@pytest.mark.parametrize("what", adapted.SPOILERS)
def test_it_stops_every_rank_with_the_same_message(two_ranks, tmp_path, what):
    messages = [without_order(file.read_text()) for file in two_ranks.glob(f"*/{what}-?.txt")]
    assert messages == 4 * [without_order(refusal(what, tmp_path))]


def test_without_a_global_batch_each_rank_takes_one_batch():
    unstated = SCHEDULE.model_copy(update={"global_batch": None})
    assert unstated.shared_by(1) == unstated
    assert unstated.shared_by(5).batches_a_step == 5
    assert SCHEDULE.shared_by(2) == SCHEDULE


@pytest.mark.parametrize(
    ("change", "message"),
    [({"steps": 5}, "either steps or epochs"), ({"global_batch": 10}, "multiple of the batch, 3")],
)
def test_a_schedule_that_contradicts_itself_is_refused(change, message):
    with pytest.raises(ValidationError, match=message):
        ScheduleParams(**SCHEDULE.model_dump() | change)
