"""What the qa benchmarks share: a Qwen Omni thinker with random weights, and its stock twin.

The classes are the paper's, narrower: width 64 in 2 layers and float32 on a CPU; width 2048 in 24
layers and bfloat16 on a GPU. Qwen3's has 4 experts. A token is a byte, so a question takes about
130, as a real one with four options does.
"""

import copy
import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from manyvoices.core.clock import SAMPLE_RATE, to_samples
from manyvoices.core.questions import LETTERS, Question
from manyvoices.qa.answering import ModelAnswerer
from manyvoices.qa.backbone import Samples
from manyvoices.qa.chat import prompt_text
from manyvoices.qa.model_params import AnswerParams, BackboneParams, ChatParams
from manyvoices.qa.omni import Omni

FORM = ChatParams("letter")


def sound(seconds: float) -> Samples:
    return np.random.default_rng(0).normal(0, 0.1, to_samples(seconds)).astype(np.float32)


def questions(count: int) -> list[Question]:
    rng = np.random.default_rng(0)

    def text(fewest: int, most: int) -> str:
        return "".join(rng.choice(list("etaoin shr"), rng.integers(fewest, most)))

    return [
        Question("talk", f"Q{n}", text(20, 50), tuple(text(8, 25) for _ in range(4)), n % 4)
        for n in range(count)
    ]


def timed(work: Callable[[], object], device: torch.device) -> float:
    """The seconds of one run, which is enough for work that repeats itself for each question."""
    start = time.perf_counter()
    work()
    torch.get_device_module(device).synchronize()
    return time.perf_counter() - start


class Problem:
    def __init__(self, kind: type[Omni], device: torch.device) -> None:
        self.device, on_gpu = device, device.type == "cuda"
        self.size = {"width": 2048, "layers": 24} if on_gpu else {"width": 64, "layers": 2}
        self.tolerance = 5e-2 if on_gpu else 1e-3
        params = BackboneParams(kind.__module__.rpartition(".")[2], None)
        torch.manual_seed(0)
        backbone = kind.random(params, torch.bfloat16 if on_gpu else torch.float32, **self.size)
        self.backbone = backbone.requires_grad_(False).eval().to(device)

    def stock(self) -> Any:
        twin = copy.deepcopy(self.backbone)
        twin.decoder.set_attn_implementation("sdpa")
        return twin.model

    def stock_inputs(self, samples: Samples, question: Question, reply: str = "") -> Any:
        processor = self.backbone.processor
        text = {"type": "text", "text": prompt_text(question, FORM)}
        chat = [{"role": "user", "content": [{"type": "audio", "audio": ""}, text]}]
        inputs = processor(
            text=processor.tokenizer.apply_chat_template(
                chat,
                chat_template=processor.chat_template,
                add_generation_prompt=True,
                tokenize=False,
            )
            + reply,
            audio=[samples],
            # Spares the peer Qwen2.5's padding to 300 s.
            audio_kwargs={"truncation": False, "max_length": len(samples) + SAMPLE_RATE},
            return_tensors="pt",
        )
        inputs.pop("num_audio_tokens", None)
        return inputs.to(self.device)

    def our_confidences(self, samples: Samples, asked: Sequence[Question]) -> Tensor:
        answers = ModelAnswerer(self.backbone, FORM, AnswerParams()).answer(samples, asked)
        return torch.tensor([answer.confidence for answer in answers])

    def stock_confidences(self, model: Any, samples: Samples, asked: Sequence[Question]) -> Tensor:
        """`generate` for each question, stopped after the letter."""
        letters = [self.backbone.template.tokens(letter)[0] for letter in LETTERS[:4]]
        found = []
        for question in asked:
            made = model.generate(
                **self.stock_inputs(samples, question),
                max_new_tokens=1,
                do_sample=False,
                output_logits=True,
                return_dict_in_generate=True,
            )
            found.append(made.logits[0][0, letters].softmax(0).max().item())
        return torch.tensor(found)

    def require_agreement(self, difference: float) -> None:
        if not difference < self.tolerance:
            raise SystemExit(f"Our results differ from the peer's by {difference:.1e}.")
