"""Writing the replies to several prompts together."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor

from manyvoices.longform.vibevoice.draft import Draft
from manyvoices.longform.vibevoice.passes import Prompt, embed
from manyvoices.longform.vibevoice.rows import Memory, by_rows, read

TOP_P = 0.95


class _Row:
    def __init__(self, draft: Draft, seed: int) -> None:
        self.draft, self.memory = draft, Memory()
        self.rng = np.random.default_rng(
            seed
        )  # its own, so that other rows do not change its draws
        self.fed = list(draft.tokens)

    def choose(self, logits: Tensor, likeliest: int, temperature: float) -> int:
        vocabulary, state = self.draft.vocabulary, self.draft.state
        for token in _nucleus(logits / temperature, self.rng) if temperature else [likeliest]:
            if vocabulary.allows(state, token):
                return token
        openers = vocabulary.openers(state)
        ranked = openers[np.argsort(-logits.cpu().numpy()[openers], kind="stable")]
        return next(token for token in map(int, ranked) if vocabulary.allows(state, token))

    def unread(self, settled: int) -> list[int]:
        """The draft's tokens from the first that the memory lacks, which it forgets up to."""
        tokens, same = self.draft.tokens, settled
        while same < min(len(self.fed), len(tokens) - 1) and self.fed[same] == tokens[same]:
            same += 1
        self.memory.length -= len(self.fed) - same
        self.fed[same:] = tokens[same:]
        return tokens[same:]


@torch.inference_mode()
def write(
    model: Any, prompts: Iterable[Prompt], drafts: Sequence[Draft], temperature: float, seed: int
) -> None:
    """Take each draft to its end. One that has ended costs no more time or memory."""
    language_model, table = model.model.language_model, model.get_input_embeddings()

    def embedded(tokens: Iterable[int]) -> Tensor:
        found: Tensor = table(torch.tensor(list(tokens), dtype=torch.long, device=model.device))
        return found

    def first_state(row: _Row, prompt: Prompt) -> Tensor:
        opening = torch.cat([embed(model, prompt), embedded(row.fed)])
        return read(language_model, opening, [(row.memory, len(opening))])

    rows = [_Row(draft, seed) for draft in drafts]
    with by_rows(language_model):
        # One prompt at a time: each is long enough to keep the processor busy.
        states = torch.cat([first_state(*pair) for pair in zip(rows, prompts, strict=True)])
        while feeds := _step(rows, model.lm_head(states).float(), temperature):
            rows = list(feeds)
            counts = [(row.memory, len(tokens)) for row, tokens in feeds.items()]
            states = read(language_model, embedded(chain(*feeds.values())), counts)


def _step(rows: Sequence[_Row], logits: Tensor, temperature: float) -> dict[_Row, list[int]]:
    """Add a token to each draft. Returns what the model must read of those that go on."""
    feeds = {}
    for row, own, likeliest in zip(rows, logits, logits.max(1).indices.tolist(), strict=True):
        settled = row.draft.settled
        row.draft.add(row.choose(own, likeliest, temperature))
        if not row.draft.ended:
            feeds[row] = row.unread(settled)
    return feeds


def _nucleus(logits: Tensor, rng: np.random.Generator) -> list[int]:
    """The top-p tokens, drawn without replacement."""
    shares, tokens = logits.softmax(0).sort(descending=True, stable=True)
    size = int((shares.cumsum(0) < TOP_P).sum()) + 1
    kept = shares[:size].cpu().numpy()
    order = np.argsort(rng.exponential(size=len(kept)) / kept)
    drawn: list[int] = tokens[:size].cpu().numpy()[order].tolist()
    return drawn
