"""Many calls at once: from the cache where possible, and otherwise from the endpoint."""

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Any, TypeVar, cast

from manyvoices.core.errors import InputError, some_of
from manyvoices.core.files import digest_of
from manyvoices.llm.adapter import InvalidReplyError
from manyvoices.llm.batch import Batch, prompt_of, result_of, size_of
from manyvoices.llm.budget import Budget, Estimate
from manyvoices.llm.cache import ReplyCache, project_cache
from manyvoices.llm.calls import Call, Failure
from manyvoices.llm.params import CostParams, LlmParams

T = TypeVar("T")

# max_tokens is not among them: a reply that reached it is never kept, and raising it for the few
# that did must not discard the rest.
SHAPES_THE_REPLY = {"model", "api_base", "temperature", "extra_body", "json_schema"}


class LlmClient:
    """Traces go to the MLflow experiment `track`, or nowhere. `cache` defaults to the project's."""

    def __init__(
        self,
        params: LlmParams,
        cache: Path | None = None,
        track: str | None = None,
        cost: CostParams | None = None,
    ) -> None:
        self.params, self.track = params, track
        self.cache = ReplyCache(cache or project_cache())
        self.budget = Budget(cost, params.max_tokens) if cost else None
        self._proven = False
        self._settings = params.model_dump(include=SHAPES_THE_REPLY)

    def run(self, calls: Sequence[Call[T]], label: str) -> list[T]:
        """A result for each call. If any fails, the others are finished and cached first."""
        outcomes = self.outcomes(calls, label)
        self.require_none([o for o in outcomes if isinstance(o, Failure)], len(calls))
        return cast("list[T]", outcomes)

    def outcomes(self, calls: Sequence[Call[T]], label: str) -> list[T | Failure]:
        """The same, for a caller that can do without some results."""
        keys = [self._key(call) for call in calls]
        cached, missing = self._look_up(keys, calls)
        replies: dict[str, str | Failure] = dict(cached)
        self._proven |= bool(cached)
        if missing:
            if self.budget:
                self._approve(self._estimate(cached, missing), label, self.budget)
            batch = Batch(self.params, self.cache, self.budget, self._proven)
            replies.update(batch.run(missing, label, self.track))
            self._proven = batch.proven
        return [_outcome(call, replies[key]) for key, call in zip(keys, calls, strict=True)]

    def estimate(self, calls: Sequence[Call[Any]]) -> Estimate:
        """Makes no call. Without prices, the cost is 0."""
        return self._estimate(*self._look_up([self._key(call) for call in calls], calls))

    def require_none(self, failures: Sequence[Failure], total: int) -> None:
        if failures:
            named = some_of((f"{failure.name} ({failure.cause})" for failure in failures), 5)
            raise InputError(
                f"{self.params.model} gave no usable reply for {len(failures)} of {total} items: "
                f"{named}. The others are cached, so running this again asks only for these. "
                "See docs/llm.md if they keep failing."
            )

    def _key(self, call: Call[Any]) -> str:
        prompt = prompt_of(call)
        sound = call.sound.identity if call.sound else None
        return digest_of(
            [self._settings, prompt.system, prompt.messages[-1].text, sound, call.sample]
        )

    def _look_up(
        self, keys: Sequence[str], calls: Sequence[Call[Any]]
    ) -> tuple[dict[str, str], dict[str, Call[Any]]]:
        cached, missing = {}, {}
        for key, call in dict(zip(keys, calls, strict=True)).items():
            reply = self.cache.get(key)
            if reply is None or isinstance(_outcome(call, reply), Failure):
                missing[key] = call
            else:
                cached[key] = reply
        return cached, missing

    def _estimate(self, cached: dict[str, str], missing: dict[str, Call[Any]]) -> Estimate:
        budget = self.budget
        cost = sum(budget.cost(size_of(call)) for call in missing.values()) if budget else 0.0
        return Estimate(len(missing), len(cached), cost)

    def _approve(self, estimate: Estimate, label: str, budget: Budget) -> None:
        summary = (
            f"{label}: {estimate.calls} calls to {self.params.model} will cost about "
            f"{estimate.cost:.2f} ({estimate.cached} more are cached)"
        )
        if budget.spent + estimate.cost > budget.prices.cap:
            spent = f", of which {budget.spent:.2f} is spent" if budget.spent else ""
            raise InputError(
                f"{summary}, and the cap is {budget.prices.cap:g}{spent}. None was made. "
                "Raise cost.cap, or ask for less."
            )
        print(f"{summary}.", file=sys.stderr)


def _outcome(call: Call[T], reply: str | Failure) -> T | Failure:
    if isinstance(reply, Failure):
        return Failure(call.name, reply.cause, reply.answered)
    try:
        return cast("T", result_of(call, reply))
    except InvalidReplyError as error:  # it was kept under other checks than this call's
        return Failure(call.name, str(error), answered=True)
