"""The calls that the cache could not answer, made side by side until each succeeds or gives up."""

import base64
import logging
import random
import time
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import ExitStack
from typing import Any

import dspy
from dspy.adapters.base import Prompt
from dspy.lm15 import AudioPart, Config, Message, Request, Response, TextPart, Usage

from manyvoices.core.errors import InputError
from manyvoices.core.progress import progress
from manyvoices.llm.adapter import InvalidReplyError, StrictAdapter, as_data, reply_schema
from manyvoices.llm.budget import Budget, Size
from manyvoices.llm.cache import ReplyCache
from manyvoices.llm.calls import Call, Failure
from manyvoices.llm.endpoint import (
    Endpoint,
    EndpointError,
    RefusedError,
    TransientError,
    UnusableError,
)
from manyvoices.llm.pacing import Pacer
from manyvoices.llm.params import LlmParams
from manyvoices.llm.tracing import Exchange, Tracer

LONGEST_BACKOFF_SECONDS = 60.0
ADAPTER = StrictAdapter()

# It warns of each cut-off reply, though a retry mostly mends that and a failure names it.
logging.getLogger("dspy.clients.lm").setLevel(logging.ERROR)


def prompt_of(call: Call[Any]) -> Prompt:
    return ADAPTER.format(call.signature, [], dict(call.inputs))


def size_of(call: Call[Any]) -> Size:
    prompt = prompt_of(call)
    text = prompt.system + prompt.messages[-1].text
    return Size(len(text.encode()), call.sound.seconds if call.sound else 0.0)


def result_of(call: Call[Any], reply: str) -> Any:
    return call.read(ADAPTER.parse(call.signature, reply))


class Batch:
    """`proven` says that this model has given a valid reply to such calls before."""

    def __init__(
        self, params: LlmParams, cache: ReplyCache, budget: Budget | None, proven: bool
    ) -> None:
        self.params, self.cache, self.budget, self.proven = params, cache, budget, proven
        self.pacer = Pacer(params.requests_per_minute)
        self.endpoint = Endpoint(params)
        self.lm = dspy.BaseLM(params.model, engine=self.endpoint, cache=False, num_retries=0)
        self.tracer: Tracer | None = None

    def run(
        self, calls: Mapping[str, Call[Any]], label: str, track: str | None
    ) -> Iterator[tuple[str, str | Failure]]:
        """The valid reply or the failure for each key, as they come."""
        with ExitStack() as stack:
            stack.callback(self.endpoint.close)
            self.cache.require_writable()
            if track:
                self.tracer = Tracer(track)
                stack.callback(self.tracer.close)
            pool = stack.enter_context(ThreadPoolExecutor(self.params.concurrency))
            stack.callback(self.pacer.stop, "interrupted")  # calls in flight still end in the cache
            keys = {pool.submit(self._ask, key, call): key for key, call in calls.items()}
            for future in progress(as_completed(keys), label, len(keys)):
                yield keys[future], future.result()
            cause = self.pacer.stopped_by
        if cause:
            raise InputError(
                f"{self.params.model} at {self.params.api_base}: {cause}. "
                "Finished calls are cached, and will not be made again."
            )

    def _ask(self, key: str, call: Call[Any]) -> str | Failure:
        failure = Failure(call.name, "not asked", answered=False)
        if self.pacer.stopped_by:
            return failure
        try:
            audio = base64.b64encode(call.sound.mp3()).decode() if call.sound else None
        except InputError as error:
            return Failure(call.name, str(error), answered=False)

        complaint, delay = None, 0.0
        for attempt in range(self.params.attempts):
            if not self._may_start(call, delay):
                return failure
            try:
                reply = self._attempt(call, self._request(call, audio, complaint))
            except InvalidReplyError as error:
                complaint, delay = str(error), 0.0
                failure = Failure(call.name, complaint, answered=True)
            except TransientError as error:
                self.pacer.pause(error.pause)
                longest = min(self.params.backoff_seconds * 2**attempt, LONGEST_BACKOFF_SECONDS)
                delay = longest * random.uniform(0.75, 1)  # so that threads do not return together
                failure = Failure(call.name, error.cause, answered=False)
            except RefusedError as error:
                if not self.proven:
                    self.pacer.note_failure(error.cause)
                return Failure(call.name, error.cause, answered=False)
            except UnusableError as error:
                self.pacer.stop(error.cause)
            else:
                self.cache.put(key, reply)
                self.proven = True
                self.pacer.note_success()
                return reply
        # A rerun starts with all the items that failed before, which must not stop the rest.
        if not (failure.answered and self.proven):
            self.pacer.note_failure(failure.cause)
        return failure

    def _may_start(self, call: Call[Any], delay: float) -> bool:
        if not self.pacer.wait_turn(delay):
            return False
        if self.budget and not self.budget.reserve(size_of(call)):
            self.pacer.stop(
                f"{self.budget.spent:.2f} is spent, and one more call could pass the cap of "
                f"{self.budget.prices.cap:g}. Raise cost.cap, or run this again"
            )
            return False
        return True

    def _request(self, call: Call[Any], audio: str | None, complaint: str | None) -> Request:
        prompt = prompt_of(call)
        text = prompt.messages[-1].text
        if complaint:  # at temperature 0, the same prompt would get the same reply
            text += f"\n\nAn earlier reply was rejected. Avoid its fault: {as_data(complaint)}"
        heard = [AudioPart(data=audio, media_type="audio/mpeg")] if audio else []
        schema = {"type": "json_schema", "schema": reply_schema(call.signature)}
        return Request(
            model=self.params.model,
            system=prompt.system,
            messages=(Message.user([*heard, TextPart(text)]),),
            config=Config(response_format=schema if self.params.json_schema else None),
        )

    def _attempt(self, call: Call[Any], request: Request) -> str:
        start, reply, usage, fault, billed = time.time_ns(), None, Usage(), None, True
        try:
            with dspy.context(disable_history=True):  # the history would keep every recording
                response = self.lm(request)
            reply, usage = response.text or "", response.usage
            self._require_whole(response)
            result_of(call, reply)
            return reply
        except InvalidReplyError as error:
            fault = str(error)
            raise
        except EndpointError as error:
            fault, billed = error.cause, error.maybe_billed
            raise
        finally:
            tokens = usage.input_tokens, usage.output_tokens
            if self.budget:
                size = size_of(call)
                self.budget.settle(size, self.budget.cost(size, *tokens) if billed else 0.0)
            if self.tracer:
                messages = [
                    {"role": "system", "content": request.system},
                    {"role": "user", "content": request.messages[-1].parts[-1].text},
                ]
                seconds = call.sound.seconds if call.sound else 0.0
                asked = call.signature.__name__, call.name, self.params.model, messages, seconds
                self.tracer.add(Exchange(*asked, start, time.time_ns(), reply, *tokens, fault))

    def _require_whole(self, response: Response) -> None:
        if response.finish_reason == "length":
            raise InvalidReplyError(
                f"the reply was cut off at max_tokens ({self.params.max_tokens})"
            )
        if response.finish_reason == "content_filter":
            raise InvalidReplyError("the reply was stopped by the provider's content filter")
