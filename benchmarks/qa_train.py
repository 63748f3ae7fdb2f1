"""Forward and backward over 30 questions on 20 minutes of audio: packed, against one a sample.

Both sides train Qwen3-Omni's aligner and LoRA on its attention, with gradient checkpointing, and
start from the samples.
"""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import torch
from torch import Tensor, nn

from benchmarks.measure import measure
from benchmarks.qa_problem import FORM, Problem, questions, sound, timed
from manyvoices.qa.backbones.qwen3_omni import Qwen3Omni
from manyvoices.qa.chat import Chat
from manyvoices.qa.objective import Batch, Pack, answer_loss
from manyvoices.training.lora import add_lora


def run(device: torch.device, seconds: float = 1200, count: int = 30) -> dict[str, Any]:
    problem, samples, asked = Problem(Qwen3Omni, device), sound(seconds), questions(count)
    backbone = problem.backbone
    add_lora(backbone, backbone.lora_targets, rank=8, alpha=32, dropout=0)
    nn.ModuleList(backbone.parts()["aligner"]).float().requires_grad_()
    backbone.train().checkpoint_gradients()
    stock, turns = problem.stock(), list(map(Chat(backbone.template, FORM).turn, asked))

    def ours() -> None:
        pack = Pack(backbone.spectrogram(samples), False, len(samples), turns)
        answer_loss(backbone, Batch([pack]).to(device)).backward()

    def peer() -> None:
        for question, turn in zip(asked, turns, strict=True):
            reply = turn.replies[0]
            inputs = problem.stock_inputs(
                samples, question, backbone.template.tokenizer.decode(list(reply))
            )
            labels = inputs["input_ids"].clone()
            labels[:, : -len(reply)] = -100
            with backbone.mixed_precision():
                loss = stock(**inputs, labels=labels, use_cache=False).loss
            (loss / count).backward()

    def afresh(model: nn.Module, work: Callable[[], None]) -> None:
        model.zero_grad()
        work()

    our_cost = measure(lambda: afresh(backbone, ours), device, repeats=2)
    peer_seconds = timed(lambda: afresh(stock, peer), device)
    mine, theirs = _gradient(backbone), _gradient(stock)
    problem.require_agreement(difference := float((mine - theirs).norm() / theirs.norm()))
    return {
        "speedup": peer_seconds / our_cost.seconds,
        "relative_difference": difference,
        "questions": count,
        "audio_positions": backbone.audio_positions(len(samples)),
        **problem.size,
        "ours": asdict(our_cost),
        "peer": {"name": "transformers and PEFT, a question a sample", "seconds": peer_seconds},
    }


def _gradient(model: nn.Module) -> Tensor:
    return torch.cat([w.grad.flatten() for w in model.parameters() if w.grad is not None])
