"""VibeVoice on 8 recordings, against `generate` on one at a time.

The weights are random, so both sides are steered to the same replies. Their logits must agree too.
"""

from dataclasses import asdict
from typing import Any

import torch
from torch import Tensor

from benchmarks.conversations import Conversations
from benchmarks.measure import measure
from manyvoices.longform.vibevoice.decoder import write
from manyvoices.longform.vibevoice.draft import Draft
from manyvoices.longform.vibevoice.vocabulary import Vocabulary

# The vocabulary narrows too, so that the output layer keeps its small share of the weights.
NARROW = {
    "vocab_size": 4096,
    "hidden_size": 512,
    "intermediate_size": 2688,
    "num_hidden_layers": 6,
    "num_attention_heads": 8,
    "num_key_value_heads": 1,
}
CERTAIN = 1e4


class Problem:
    def __init__(self, seconds: list[int], device: torch.device) -> None:
        made = Conversations(seconds, NARROW, device)
        self.seconds, self.model = seconds, made.model
        self.vocabulary = Vocabulary(made.processor.tokenizer)
        self.prompts = [example.prompt for example in made.examples]
        self.replies = [example.reply[:-1].tolist() for example in made.examples]
        self.last_logits: dict[str, dict[int, Tensor]] = {"ours": {}, "peer": {}}

    def ours(self) -> None:
        drafts = [Draft(self.vocabulary, seconds, 65_536) for seconds in self.seconds]

        def steer(_: Any, __: Any, logits: Tensor) -> None:
            going = (row for row, draft in enumerate(drafts) if not draft.ended)
            for row, own in zip(going, logits, strict=True):
                self._steer("ours", row, len(drafts[row].tokens), own)

        with self.model.lm_head.register_forward_hook(steer):
            write(self.model, self.prompts, drafts, 0, 0)
        self._require("ours", [draft.tokens for draft in drafts])

    def peer(self) -> None:
        self._require("peer", [self._generate(row) for row in range(len(self.prompts))])

    def _generate(self, row: int) -> list[int]:
        tokens, sound = self.prompts[row]

        def steer(so_far: Tensor, logits: Tensor) -> Tensor:
            self._steer("peer", row, so_far.shape[1] - len(tokens), logits[0])
            return logits

        whole = self.model.generate(
            tokens[None],
            input_values=sound,
            sample=False,
            max_new_tokens=len(self.replies[row]),
            logits_processor=[steer],
        )
        return whole[0, len(tokens) :].tolist()

    def _steer(self, side: str, row: int, position: int, logits: Tensor) -> None:
        if position == len(self.replies[row]) - 1:
            self.last_logits[side][row] = logits.float().clone()
        logits[self.replies[row][position]] = CERTAIN

    def _require(self, side: str, replies: list[list[int]]) -> None:
        if replies != self.replies:
            raise SystemExit(f"The replies differ from those that were steered to ({side}).")


def run(device: torch.device) -> dict[str, Any]:
    """Recordings of 3 to 5 minutes on a GPU, and of 30 to 50 s on a CPU."""
    seconds = [(30 + 3 * n) * (6 if device.type == "cuda" else 1) for n in range(8)]
    problem = Problem(seconds, device)
    ours, peer = (measure(work, device, repeats=1) for work in (problem.ours, problem.peer))
    mine, theirs = (
        torch.stack([logits[row] for row in range(len(seconds))])
        for logits in problem.last_logits.values()
    )
    difference = float((mine - theirs).norm() / theirs.norm())
    if not difference < (1e-1 if device.type == "cuda" else 1e-3):
        raise SystemExit(f"The last logits differ from the peer's by {difference:.1e}.")
    return {
        "speedup": peer.seconds / ours.seconds,
        "relative_difference": difference,
        "audio_seconds": sum(seconds),
        "reply_tokens": sum(map(len, problem.replies)),
        "ours": asdict(ours),
        "peer": {"name": "transformers' generate, one recording at a time", **asdict(peer)},
    }
