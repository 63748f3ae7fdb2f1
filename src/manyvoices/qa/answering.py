"""Answers any number of questions after hearing a recording once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from manyvoices.core.questions import Answer, Question
from manyvoices.qa.attention import Behind, Blocks, Memory, Prefix
from manyvoices.qa.backbone import Backbone, Samples
from manyvoices.qa.chat import Chat, Exchange, read_reply
from manyvoices.qa.model_params import AnswerParams, ChatParams
from manyvoices.qa.packing import Tokens, Tree, lay_out

R = TypeVar("R")

HEAD_ROWS = 256  # states whose logits are held at once


@dataclass(frozen=True)
class Heard:
    samples: Samples
    encoded: Tensor
    prefix: Prefix


class ModelAnswerer:
    """Keeps the prefix of the last sound, so that the same sound again costs nothing."""

    def __init__(self, backbone: Backbone, form: ChatParams, params: AnswerParams) -> None:
        self.backbone, self.params = backbone, params
        self.chat = Chat(backbone.template, form)
        self.hear: Callable[[Samples], Tensor] = backbone.hear  # a store may stand in for it
        self._last: Heard | None = None

    def require_room(self, asked: Iterable[tuple[str, int, Sequence[Question]]]) -> None:
        """Refuse at once what `answer` would. Each is a name, its samples and its questions."""
        self.backbone.require_room(
            (name, samples, self._longest(map(self.chat.exchange, questions)))
            for name, samples, questions in asked
        )

    def answer(self, samples: Samples, questions: Sequence[Question]) -> list[Answer]:
        if not questions:
            return []
        exchanges = [self.chat.exchange(question) for question in questions]
        name = questions[0].recording or "The recording"
        self.backbone.require_room([(name, len(samples), self._longest(exchanges))])
        with torch.inference_mode(), self.backbone.mixed_precision():
            heard = self.listen(samples)
            if self.params.method == "generate":
                replies = self._each_once(partial(self.generate, heard), exchanges)
                pairs = zip(replies, questions, strict=True)
                return [Answer(read_reply(r, one, self.chat.form), reply=r) for r, one in pairs]
            scores = self._each_once(partial(self.score, heard), exchanges)
        return [Answer(int(one.argmax()), round(float(one.softmax(0).max()), 4)) for one in scores]

    def listen(self, samples: Samples) -> Heard:
        samples = samples[: self.backbone.heard(len(samples))]
        if self._last is None or not np.array_equal(self._last.samples, samples):
            self._last = None  # frees its memory first
            encoded = self.hear(samples)
            inputs = self.backbone.prefix(encoded, len(samples))
            prefix = Prefix(len(inputs))
            self.backbone.states(inputs, torch.arange(len(inputs), device=inputs.device), prefix)
            self._last = Heard(samples.copy(), encoded, prefix)
        return self._last

    def score(self, heard: Heard, exchanges: Sequence[Exchange]) -> list[Tensor]:
        """For each question, the log-probability of what tells each option from the others."""
        trees, places, targets, owners = [], [], [], []
        for exchange in exchanges:
            opening, tails = _differences(exchange.replies)
            trees.append(Tree(exchange.prompt + opening, tuple(tail[:-1] for tail in tails)))
            targets += [token for tail in tails for token in tail]
            owners += list(map(len, tails))
        row = lay_out(trees, self.backbone.device)
        for tree, start in zip(trees, row.starts, strict=True):
            fork = first = start + len(tree.prompt)
            for branch in tree.branches:
                places += [fork - 1, *range(first, first + len(branch))]
                first += len(branch)
        route = Behind(heard.prefix, row.blocks)
        states = self._states(heard, row.tokens, row.depths, route)
        sizes = torch.tensor(list(map(len, trees)), device=states.device)
        states = states + self._direct(heard, exchanges).repeat_interleave(sizes, 0)
        chosen = self._log_probabilities(states, places, targets).cpu()
        totals = torch.stack([option.sum() for option in chosen.split(owners)])
        return list(totals.split([len(tree.branches) for tree in trees]))

    def generate(self, heard: Heard, exchanges: Sequence[Exchange]) -> list[str]:
        """Greedy replies, each bounded by its own options. Only new tokens are returned."""
        device, end = self.backbone.device, self.chat.template.end_of_turn
        limits = [one.longest_reply + self.params.spare_tokens for one in exchanges]
        row = lay_out([Tree(one.prompt) for one in exchanges], device)
        earlier: dict[int, Memory] = {}
        route = Behind(heard.prefix, row.blocks, earlier)
        lengths = torch.tensor([len(one.prompt) for one in exchanges], device=device)
        states = self._states(heard, row.tokens, row.depths, route)[lengths.cumsum(0) - 1]
        each = torch.arange(len(exchanges), device=device)
        visible = row.blocks.visible[each, lengths - 1][:, None]
        replies: list[list[int]] = [[] for _ in exchanges]
        going, direct = list(range(len(exchanges))), self._direct(heard, exchanges)
        while True:
            states = states + direct[going]
            tokens = torch.cat([self.backbone.head(x).argmax(1) for x in states.split(HEAD_ROWS)])
            kept = []
            for place, (number, token) in enumerate(zip(going, tokens.tolist(), strict=True)):
                if token != end:
                    replies[number].append(token)
                    kept += [place] if len(replies[number]) < limits[number] else []
            if not kept:
                break
            if len(kept) < len(going):
                going = [going[place] for place in kept]
                tokens, lengths, visible = tokens[kept], lengths[kept], visible[kept]
                earlier.update({n: Memory(k[:, kept], v[:, kept]) for n, (k, v) in earlier.items()})
            visible = torch.nn.functional.pad(visible, (0, 1), value=True)
            blocks = Blocks(each[: len(kept), None], each[: len(kept)], visible)
            states = self._states(heard, tokens, lengths, Behind(heard.prefix, blocks, earlier))
            lengths = lengths + 1
        return [self.chat.template.tokenizer.decode(reply) for reply in replies]

    def _longest(self, exchanges: Iterable[Exchange]) -> int:
        spare = self.params.spare_tokens if self.params.method == "generate" else 0
        return max(len(one.prompt) + one.longest_reply for one in exchanges) + spare

    def _direct(self, heard: Heard, exchanges: Sequence[Exchange]) -> Tensor:
        return self.backbone.direct(heard.encoded, [one.text for one in exchanges])

    def _states(self, heard: Heard, tokens: Tensor, depths: Tensor, route: Behind) -> Tensor:
        inputs = self.backbone.embed(tokens)
        return self.backbone.states(inputs, heard.prefix.length + depths, route)

    def _log_probabilities(self, states: Tensor, places: list[int], targets: list[int]) -> Tensor:
        rows, row_of = torch.tensor(places, device=states.device).unique(return_inverse=True)
        wanted = torch.tensor(targets, device=states.device)
        found = torch.empty(len(targets), device=states.device)
        for first in range(0, len(rows), HEAD_ROWS):
            logits = self.backbone.head(states[rows[first : first + HEAD_ROWS]])
            here = (row_of >= first) & (row_of < first + HEAD_ROWS)
            found[here] = logits.float().log_softmax(1)[row_of[here] - first, wanted[here]]
        return found

    def _each_once(
        self, work: Callable[[list[Exchange]], list[R]], exchanges: Sequence[Exchange]
    ) -> list[R]:
        results: dict[Exchange, R] = {}
        for batch in self._batches(sorted(dict.fromkeys(exchanges), key=len, reverse=True)):
            results.update(zip(batch, work(batch), strict=True))
        return [results[exchange] for exchange in exchanges]

    def _batches(self, longest_first: list[Exchange]) -> Iterator[list[Exchange]]:
        first = 0
        while first < len(longest_first):
            size = max(self.params.batch_tokens // len(longest_first[first]), 1)
            yield longest_first[first : first + size]
            first += size


def _differences(replies: Sequence[Tokens]) -> tuple[Tokens, list[Tokens]]:
    """The opening that all replies share, and the rest of each without the ending that they share.

    So a letter is judged by one token, whatever an untuned model would like to write after it.
    """
    shared = 0
    while min(map(len, replies)) > shared + 1 and len({one[shared] for one in replies}) == 1:
        shared += 1
    tails = [reply[shared:] for reply in replies]
    while len({tail[-1] for tail in tails}) == 1:
        shorter = [tail[:-1] for tail in tails]
        if not all(shorter) or any(a != b and a == b[: len(a)] for a in shorter for b in shorter):
            break  # an option that begins another needs its ending
        tails = shorter
    return replies[0][:shared], tails
