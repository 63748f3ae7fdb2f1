"""The silence filter with Qwen2.5-Omni, against one question at a time.

The peer hears the silence again for each question, so the gain grows with its length. `speedup` is
for the 30 s of the paper profile; `long_silence` has 300 s, the most that its processor keeps.
"""

from typing import Any

import numpy as np
import torch

from benchmarks.qa_answer import compare
from benchmarks.qa_problem import Problem, questions
from manyvoices.core.clock import to_samples
from manyvoices.qa.backbones.qwen25_omni import Qwen25Omni


def run(device: torch.device, count: int = 300) -> dict[str, Any]:
    problem = Problem(Qwen25Omni, device)
    short, long = (
        compare(problem, np.zeros(to_samples(seconds), np.float32), questions(asked))
        for seconds, asked in ((30, count), (300, count // 3))
    )
    return short | {"long_silence": long}
