"""What the longform benchmarks share: made-up conversations and a VibeVoice with random weights."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import torch

from manyvoices.core.types import Segment
from manyvoices.longform.vibevoice.passes import END_OF_TURN, HEADER, Example, Prompt
from manyvoices.longform.vibevoice.segments import serialise
from manyvoices.longform.vibevoice.tiny import tiny_model, tiny_processor

FULL_SIZE = {
    "vocab_size": 152_064,
    "hidden_size": 3584,
    "intermediate_size": 18_944,
    "num_hidden_layers": 28,
    "num_attention_heads": 28,
    "num_key_value_heads": 4,
}
WORDS_A_SECOND = 3


class Conversations:
    """At full size in bfloat16 on a GPU; in float32 with `narrow` sizes and tiny encoders on a CPU.

    The tokenizer is Qwen's with merges learnt from these replies, so that a word is one token.
    """

    def __init__(
        self, seconds: Sequence[int], narrow: Mapping[str, int], device: torch.device
    ) -> None:
        rng = np.random.default_rng(0)
        replies = [_reply(length, rng) for length in seconds]
        tokenizer = tiny_processor().tokenizer.train_new_from_iterator(
            replies, 2000, show_progress=False
        )
        self.processor = tiny_processor(tokenizer)
        context = {"max_position_embeddings": 65_536}
        with device:
            if device.type == "cuda":
                self.model = tiny_model(self.processor, FULL_SIZE | context, 0, {}).bfloat16()
            else:
                self.model = tiny_model(self.processor, {**narrow, **context}, 0)
        self.examples = [
            self._example(rng.normal(size=length * 24_000), reply, device)
            for length, reply in zip(seconds, replies, strict=True)
        ]

    def _example(self, sound: Any, reply: str, device: torch.device) -> Example:
        (request,) = self.processor.apply_transcription_request([sound], tokenize=False)
        inputs = self.processor(text=[request + HEADER], audio=[sound]).to(device)
        prompt = Prompt(inputs["input_ids"][0], inputs["input_values"].to(self.model.dtype))
        tokens = self.processor.tokenizer.encode(reply + END_OF_TURN)
        return Example(prompt, torch.tensor(tokens, device=device))


def _reply(seconds: int, rng: np.random.Generator) -> str:
    """Turns of 2 to 8 s, which come to about 9 tokens a second."""
    words = [one + other for one in "bdfgklmnprst" for other in ("a", "ee", "ill", "on", "ut")]
    segments, start = [], 0.5
    while (end := start + rng.uniform(2, 8)) < seconds:
        text = " ".join(rng.choice(words, round(WORDS_A_SECOND * (end - start)))) + "."
        segments.append(Segment(str(rng.integers(2)), start, end, text))
        start = end + rng.uniform(0, 0.6)
    return serialise(tuple(segments))
