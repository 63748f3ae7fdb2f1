"""VibeVoice's loss and gradients on one recording, against transformers' own loss.

Both sides use the same PEFT adapters, with gradient checkpointing.
"""

from dataclasses import asdict
from typing import Any

import torch
from torch import Tensor

from benchmarks.conversations import Conversations
from benchmarks.measure import measure, require_agreement
from manyvoices.longform.vibevoice.passes import LORA_TARGETS, example_loss
from manyvoices.training.lora import add_lora

NARROW = {
    "vocab_size": 152_064,
    "hidden_size": 256,
    "intermediate_size": 1024,
    "num_hidden_layers": 4,
}


def run(device: torch.device) -> dict[str, Any]:
    """20 minutes on a GPU, and 2 on a CPU, where the peer's logits already take 4 GB."""
    seconds = 1200 if device.type == "cuda" else 120
    made = Conversations([seconds], NARROW, device)
    model, (example,) = made.model, made.examples
    weights = list(torch.nn.ModuleList(add_lora(model, LORA_TARGETS, 32, 128, 0.05)).parameters())
    model.train().activation_checkpointing_enable()
    tokens = torch.cat([example.prompt.tokens, example.reply])[None]
    labels = tokens.clone()
    labels[:, : len(example.prompt.tokens)] = -100
    results: dict[str, list[Tensor]] = {}

    def stock_loss() -> Tensor:
        inputs = {"input_values": example.prompt.sound, "labels": labels, "use_cache": False}
        return model(tokens, **inputs).loss

    def step(side: str) -> None:
        torch.manual_seed(0)
        with torch.autocast(device.type, torch.bfloat16, device.type == "cuda"):
            loss = example_loss(model, example) if side == "ours" else stock_loss()
        gradients = torch.autograd.grad(loss, weights)
        results[side] = [loss.detach(), torch.cat([one.flatten() for one in gradients])]

    ours = measure(lambda: step("ours"), device, repeats=2)
    peer = measure(lambda: step("peer"), device, repeats=2)
    tolerance = 5e-2 if device.type == "cuda" else 2e-3
    difference = require_agreement(results["ours"], results["peer"], tolerance)
    return {
        "speedup": peer.seconds / ours.seconds,
        "memory_ratio": ours.peak_mb / peer.peak_mb,
        "relative_difference": difference,
        "audio_seconds": seconds,
        "positions": tokens.shape[1],
        "ours": asdict(ours),
        "peer": {"name": "transformers + PEFT, stock loss", **asdict(peer)},
    }
