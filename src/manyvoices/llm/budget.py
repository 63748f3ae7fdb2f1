"""What calls will cost, and a cap on what they do."""

import threading
from dataclasses import dataclass

from manyvoices.llm.params import CostParams

BYTES_PER_TOKEN = 3  # English has about 4, and Chinese about 3


@dataclass(frozen=True, slots=True)
class Size:
    """Of a prompt."""

    text_bytes: int
    audio_seconds: float


@dataclass(frozen=True, slots=True)
class Estimate:
    calls: int  # still to be made
    cached: int
    cost: float


class Budget:
    """A call starts only if the cap would hold with it and all in flight at their longest."""

    def __init__(self, prices: CostParams, max_tokens: int) -> None:
        self.prices, self.max_tokens = prices, max_tokens
        self.spent = 0.0
        self._held: list[float] = []
        self._changed = threading.Condition()

    def cost(self, size: Size, input_tokens: int | None = None, output: int | None = None) -> float:
        """Token counts that are not given are estimated."""
        prices = self.prices
        audio = size.audio_seconds * prices.audio_tokens_per_second
        text = size.text_bytes / BYTES_PER_TOKEN
        input_cost = audio * prices.audio_per_million + text * prices.input_per_million
        if input_tokens is not None:
            input_cost *= input_tokens / (audio + text)
        if output is None:
            output = min(prices.reply_tokens, self.max_tokens)
        return (input_cost + output * prices.output_per_million) / 1e6

    def reserve(self, size: Size) -> bool:
        most = self._most(size)
        with self._changed:
            while self.spent + sum(self._held) + most > self.prices.cap:
                if not self._held:
                    return False
                self._changed.wait()
            self._held.append(most)
            return True

    def settle(self, size: Size, cost: float) -> None:
        with self._changed:
            self._held.remove(self._most(size))
            self.spent += cost
            self._changed.notify_all()

    def _most(self, size: Size) -> float:
        return self.cost(size, output=self.max_tokens)
