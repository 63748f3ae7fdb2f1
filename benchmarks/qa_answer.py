"""30 questions on 20 minutes of audio with Qwen3-Omni, against `generate` for each question."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

import torch

from benchmarks.measure import measure
from benchmarks.qa_problem import Problem, questions, sound, timed
from manyvoices.core.questions import Question
from manyvoices.qa.backbone import Samples
from manyvoices.qa.backbones.qwen3_omni import Qwen3Omni


def run(device: torch.device, seconds: float = 1200, count: int = 30) -> dict[str, Any]:
    return compare(Problem(Qwen3Omni, device), sound(seconds), questions(count))


def compare(problem: Problem, samples: Samples, asked: Sequence[Question]) -> dict[str, Any]:
    stock, found = problem.stock(), {}
    problem.stock_confidences(stock, samples, asked[:1])
    ours = measure(
        lambda: found.update(ours=problem.our_confidences(samples, asked)), problem.device, 3
    )
    peer = timed(
        lambda: found.update(peer=problem.stock_confidences(stock, samples, asked)), problem.device
    )
    problem.require_agreement(difference := float((found["ours"] - found["peer"]).abs().max()))
    return {
        "speedup": peer / ours.seconds,
        "confidence_difference": difference,
        "questions": len(asked),
        "audio_positions": problem.backbone.audio_positions(len(samples)),
        **problem.size,
        "ours": asdict(ours),
        "peer": {"name": "transformers' generate, a question at a time", "seconds": peer},
    }
