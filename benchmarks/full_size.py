"""The paper's model with random weights: a training step and a 6-minute decode. No peer."""

from dataclasses import asdict
from functools import partial
from typing import Any

import torch

from benchmarks.measure import measure
from manyvoices.avasr.config import (
    AudioShape,
    FusionConfig,
    ModelConfig,
    VisualConfig,
    parakeet_arguments,
)
from manyvoices.avasr.greedy import greedy_decode
from manyvoices.avasr.model import AVParakeet, Inputs
from manyvoices.avasr.objectives import Batch, transducer_loss

CONFIG = ModelConfig(
    parakeet_arguments(AudioShape(128, 256, 1024, 24, 8, 4096, 9, 640, 2, 0.1), tokens=1024),
    visual=VisualConfig(96, 88, (64, 128, 256, 512), 2, 1024, 24, 16, 4096, 128, 16, 0.1),
    fusion=FusionConfig("gate", "output"),
    senses=("audio", "video"),
)
SPEAKERS = 6


def run(device: torch.device) -> dict[str, Any]:
    if device.type != "cuda":
        raise SystemExit("The full-size model needs a GPU.")
    torch.manual_seed(0)
    with device:
        model = AVParakeet(CONFIG)
    model.reset_backbone()
    results: dict[str, Any] = {"parameters": sum(p.numel() for p in model.parameters())}
    results["weights_mb"] = torch.cuda.memory_allocated() / 1e6
    for name, mixed in (("float32", False), ("bfloat16", True)):
        results[f"decode_{name}"] = _decode(model, device, mixed)
    for parts in (["fusion"], ["fusion", "encoder"]):
        results[f"train_{'_'.join(parts)}"] = _train(model, device, parts)
    return results


def _inputs(batch: int, seconds: int, device: torch.device) -> Inputs:
    frames = 25 * seconds
    with device:
        mouths = torch.randint(256, (batch, frames, 88, 88), dtype=torch.uint8)
        return Inputs(torch.full((batch,), frames), torch.randn(batch, 4 * frames, 128), mouths)


@torch.no_grad()
def _decode(model: AVParakeet, device: torch.device, mixed: bool) -> dict[str, float]:
    """Tensors to tokens, for every speaker of one recording."""
    inputs, tokens = _inputs(1, 360, device), []

    def work() -> None:
        with torch.autocast("cuda", torch.bfloat16, mixed):
            states = torch.cat([model(inputs)[0] for _ in range(SPEAKERS)])
        encoded = model.parakeet.encoder_projector(states.float())
        tokens[:] = greedy_decode(model.parakeet, encoded, [encoded.shape[1]] * SPEAKERS)

    model.eval()
    # Random weights would emit up to ten tokens a step; make it one in four steps, as speech does.
    bias = model.parakeet.joint.head.bias
    bias[-1] = 100
    cost = measure(work, device, repeats=2)
    bias[-1] = 0
    return {**asdict(cost), "tokens_a_speaker": len(tokens[0])}


def _train(model: AVParakeet, device: torch.device, parts: list[str]) -> dict[str, float]:
    """Forward, backward and AdamW on 16 windows of 50 s, in bfloat16."""
    model.eval().requires_grad_(False)
    learning = torch.nn.ModuleList(module for name in parts for module in model.parts()[name])
    optimiser = torch.optim.AdamW(learning.train().requires_grad_().parameters(), 1e-5, fused=True)
    targets = torch.randint(1024, (16, 180), device=device)
    batch = Batch(_inputs(16, 50, device), targets, torch.full((16,), 180, device=device))
    objective = partial(transducer_loss, model, batch, sigma=0.02, omega=0, ctc_weight=0)

    def work() -> None:
        with torch.autocast("cuda", torch.bfloat16):
            loss = objective()
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        if not loss.isfinite():
            raise SystemExit(f"The loss is {loss.item()}.")

    work()  # makes the optimiser's state
    held = torch.cuda.memory_allocated() / 1e6
    return {**asdict(measure(work, device, repeats=5)), "held_mb": held}
