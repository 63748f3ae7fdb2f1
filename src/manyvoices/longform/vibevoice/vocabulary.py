"""A byte-level BPE vocabulary, seen through the grammar of replies."""

from collections import defaultdict
from functools import cached_property
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray
from tokenizers import Tokenizer
from transformers.convert_slow_tokenizer import bytes_to_unicode

from manyvoices.longform.vibevoice import grammar


class Vocabulary:
    def __init__(self, tokenizer: Any) -> None:
        full = tokenizer.backend_tokenizer
        # Without the added tokens, so that a transcript that spells one stays text.
        self.text = Tokenizer(full.model)
        self.text.normalizer, self.text.pre_tokenizer = full.normalizer, full.pre_tokenizer
        self.added = set(tokenizer.added_tokens_decoder)
        self._openers: dict[str, NDArray[np.int64]] = {}
        self._fixed: dict[str, bytes] = {}

    def encode(self, text: str) -> list[int]:
        tokens: list[int] = self.text.encode(text).ids
        return tokens

    @cached_property
    def spelling(self) -> dict[int, bytes]:
        latin = {ord(symbol): byte for byte, symbol in bytes_to_unicode().items()}
        return {
            token: symbols.translate(latin).encode("latin-1")
            for symbols, token in self.text.get_vocab().items()
            if token not in self.added
        }

    def allows(self, state: str, token: int) -> bool:
        return token in self.spelling and grammar.after(state, self.spelling[token]) is not None

    def openers(self, state: str) -> NDArray[np.int64]:
        """The tokens whose first byte may come next: all that are allowed, and a few more."""
        if state not in self._openers:
            tokens = (token for byte in grammar.MOVES[state] for token in self._by_first_byte[byte])
            self._openers[state] = np.array(sorted(tokens))
        return self._openers[state]

    def fixed(self, state: str) -> bytes:
        """The text that can be written without asking the model.

        It stops where a token could run on from forced text into free text, as `":"` can into
        `":"¿`: the model was trained on such tokens, so the choice has to be its own.
        """
        if state not in self._fixed:
            forced = grammar.forced(state)
            unsure = (n for n in range(len(forced)) if self._runs_past(state, forced, n))
            limit = next(unsure, len(forced))
            ends = accumulate(len(self.spelling[token]) for token in self.encode(forced.decode()))
            self._fixed[state] = forced[: max((end for end in ends if end <= limit), default=0)]
        return self._fixed[state]

    def _runs_past(self, state: str, forced: bytes, first: int) -> bool:
        """Whether a token that starts at `first` may cover the rest of `forced`, and more."""
        before, rest = forced[:first], forced[first:]
        spellings = (self.spelling[token] for token in self._by_first_byte[rest[0]])
        return any(
            len(text) > len(rest) and text.startswith(rest) and grammar.after(state, before + text)
            for text in spellings
        )

    @cached_property
    def _by_first_byte(self) -> dict[int, list[int]]:
        tokens = defaultdict(list)
        for token, spelling in self.spelling.items():
            tokens[spelling[0]].append(token)
        return tokens
