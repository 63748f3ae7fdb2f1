import importlib.util
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from transformers.loss.loss_tdt import tdt_loss as stock_tdt_loss

from manyvoices.avasr import tdt_loss as fused

DEVICES = ["cpu", *(["cuda"] if torch.cuda.is_available() else [])]
DURATIONS = (0, 1, 2, 3, 4)
VOCABULARY, BLANK, WIDTH = 7, 6, 8


class Case:
    def __init__(self, lengths, durations=DURATIONS, scale=1.0, device="cpu"):
        torch.manual_seed(0)
        self.durations = durations
        self.steps, self.tokens = torch.tensor(lengths, device=device).T
        batch, steps, tokens = len(lengths), int(self.steps.max()), int(self.tokens.max())
        self.encoded = (scale * torch.randn(batch, steps, WIDTH, device=device)).requires_grad_()
        self.predicted = torch.randn(batch, tokens + 1, WIDTH, device=device, requires_grad=True)
        self.head = torch.nn.Linear(WIDTH, VOCABULARY + len(durations), device=device)
        self.targets = torch.randint(BLANK, (batch, tokens), device=device)
        self.weights = torch.rand(batch, device=device) + 0.5

    def logits(self):
        return self.head((self.encoded[:, :, None] + self.predicted[:, None]).relu())

    def ours(self, **options):
        arguments = (self.encoded, self.predicted, self.head, self.targets, self.steps, self.tokens)
        return fused.tdt_loss(*arguments, blank=BLANK, durations=self.durations, **options)

    def stock(self, sigma=0.0):
        tokens, durations = self.logits().split([VOCABULARY, len(self.durations)], -1)
        lengths = (self.steps, self.tokens)
        return stock_tdt_loss(
            tokens, durations, self.targets, *lengths, BLANK, list(self.durations), sigma, "none"
        )

    def gradients(self, losses):
        inputs = [self.encoded, self.predicted, *self.head.parameters()]
        return torch.autograd.grad(losses @ self.weights, inputs)

    def assert_same(self, ours, plain, tolerance=1e-4):
        torch.testing.assert_close(ours, plain, rtol=tolerance, atol=tolerance)
        gradients = self.gradients(ours), self.gradients(plain)
        torch.testing.assert_close(*gradients, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("device", DEVICES)
@settings(deadline=None, derandomize=True)
@given(
    lengths=st.lists(st.tuples(st.integers(1, 12), st.integers(0, 6)), min_size=1, max_size=3),
    sigma=st.sampled_from([0.0, 0.02, 0.5]),
    durations=st.sampled_from([DURATIONS, (0, 1), (0, 1, 3)]),
)
def test_value_and_gradients_equal_transformers(device, lengths, sigma, durations):
    case = Case(lengths, durations, device=device)
    case.assert_same(case.ours(sigma=sigma), case.stock(sigma))


@pytest.mark.parametrize("device", DEVICES)
def test_small_tiles_and_skipped_cells_change_nothing(device, monkeypatch):
    monkeypatch.setitem(fused.TILE_LOGITS, device, 1000)
    visited, tiles = [], fused._tiles
    monkeypatch.setattr(
        fused, "_tiles", lambda cells, joint: visited.append(len(cells)) or tiles(cells, joint)
    )
    case = Case([(70, 25), (41, 0), (55, 18)], scale=6, device=device)
    case.assert_same(case.ours(sigma=0.02), case.stock(0.02), tolerance=1e-3)
    forward, backward = visited
    assert backward < 0.75 * forward


@pytest.mark.parametrize("device", DEVICES)
def test_omega_gives_the_plain_transducer_loss(device):
    case = Case([(6, 3), (4, 0), (2, 4)], device=device)
    scores = case.logits()[..., :VOCABULARY].log_softmax(-1)
    plain = []
    for row, (steps, tokens) in enumerate(
        zip(case.steps.tolist(), case.tokens.tolist(), strict=True)
    ):
        reached = {(0, 0): scores.new_zeros(())}
        for t, u in sorted({(t, u) for t in range(steps) for u in range(tokens + 1)} - {(0, 0)}):
            ways = [reached[t - 1, u] + scores[row, t - 1, u, BLANK]] if t else []
            if u:
                ways.append(reached[t, u - 1] + scores[row, t, u - 1, case.targets[row, u - 1]])
            reached[t, u] = torch.stack(ways).logsumexp(0)
        plain.append(-reached[steps - 1, tokens] - scores[row, steps - 1, tokens, BLANK])
    case.assert_same(case.ours(sigma=0.02, omega=1), torch.stack(plain))


def test_omega_is_the_share_of_plain_batches():
    case = Case([(3, 1)])
    plain = case.ours(omega=1)
    assert 0.15 < sum(bool(case.ours(omega=0.25) == plain) for _ in range(300)) / 300 < 0.35


@pytest.mark.parametrize("device", DEVICES)
def test_mixed_precision_stays_close(device):
    case = Case([(20, 5), (12, 0)], device=device)
    with torch.autocast(device, torch.bfloat16):
        losses = case.ours()
    assert losses.dtype == torch.float32
    torch.testing.assert_close(losses, case.stock(), rtol=0.01, atol=0.05)
    for ours, stock in zip(case.gradients(losses), case.gradients(case.stock()), strict=True):
        assert (ours - stock).norm() < 0.1 * stock.norm()


@pytest.mark.skipif(not importlib.util.find_spec("triton"), reason="needs Triton")
def test_the_gpu_kernel_agrees_in_tritons_interpreter():
    # Triton reads its switch at import, hence another process.
    script = """
import torch
from manyvoices.avasr import lattice, lattice_gpu
from tests.avasr.test_tdt_loss import Case

on_cpu, compared = lattice.path_sums, []
def both(arcs):
    compared.append(torch.testing.assert_close(lattice_gpu.path_sums_gpu(arcs), on_cpu(arcs), atol=1e-4, rtol=0))
    return on_cpu(arcs)
lattice.path_sums = both
for omega in (0, 1):
    Case([(9, 4), (5, 0), (1, 2)]).ours(omega=omega)
print(len(compared))
"""  # noqa: E501
    environment, project = os.environ | {"TRITON_INTERPRET": "1"}, Path(__file__).parents[2]
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=project, env=environment)
    assert printed.strip() == b"2"
