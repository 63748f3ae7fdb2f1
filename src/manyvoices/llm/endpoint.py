"""A DSPy engine for one OpenAI-compatible endpoint: one request at a time, with no retry."""

import json
import os
import re
import time
from email.utils import mktime_tz, parsedate_tz
from typing import Any
from urllib.parse import urlsplit

import dspy
import openai
from dspy.lm15 import AudioPart, Message, Request, Response, Usage
from pydantic import BaseModel, Field, NonNegativeInt, ValidationError

from manyvoices.core.errors import InputError, some_of
from manyvoices.llm.params import LlmParams

CONNECT_SECONDS = 10.0
LONGEST_PAUSE_SECONDS = 600.0  # a longer Retry-After means that a daily quota is spent
THIS_MACHINE = re.compile(r"localhost|127(\.\d+){3}|0\.0\.0\.0|::1")
PLAIN_HEADERS = {
    "host",
    "accept",
    "accept-encoding",
    "content-type",
    "content-length",
    "user-agent",
}
# Some providers report these with 400 or 429, which otherwise concern one request only.
WRONG_KEY = re.compile(r"api[ _-]?key", re.IGNORECASE)
WRONG_MODEL = re.compile(
    r"(invalid|unknown) model|model\b.{0,80}(not[ _]found|not exist)", re.IGNORECASE
)
NO_CREDIT = "insufficient_quota"


class EndpointError(dspy.LMError):  # type: ignore[misc]
    """DSPy lets only its own kind of error through unchanged."""

    def __init__(self, cause: str, pause: float = 0.0, maybe_billed: bool = False) -> None:
        super().__init__(cause)
        self.cause, self.pause, self.maybe_billed = cause, pause, maybe_billed


class TransientError(EndpointError):
    """The same request may succeed later."""


class RefusedError(EndpointError):
    """This request will never succeed, but others may."""


class UnusableError(EndpointError):
    """No request will succeed."""


class _Said(BaseModel):
    content: str | None = None


class _Choice(BaseModel):
    message: _Said = _Said()
    finish_reason: str | None = None


class _Tokens(BaseModel):
    prompt_tokens: NonNegativeInt | None = None
    completion_tokens: NonNegativeInt | None = None
    total_tokens: NonNegativeInt | None = None

    def counted(self) -> Usage:
        if not self.prompt_tokens:
            return Usage()
        # Gemini counts its reasoning in the total only.
        rest = (self.total_tokens or 0) - self.prompt_tokens
        output = max(self.completion_tokens or 0, rest)
        return Usage(input_tokens=self.prompt_tokens, output_tokens=output)


class _Completion(BaseModel):
    choices: list[_Choice] = Field(min_length=1)
    usage: _Tokens | None = None


class _Model(BaseModel):
    id: str


class _Models(BaseModel):
    data: list[_Model]


class Endpoint:
    def __init__(self, params: LlmParams) -> None:
        self.params = params
        self._key = _key_for(params)
        self._has_answered = False
        # A redirect would carry the recordings to a host that the parameters do not name, and so
        # would HTTP_PROXY those meant for this machine.
        remote = not THIS_MACHINE.fullmatch(urlsplit(params.api_base).hostname or "")
        http = openai.DefaultHttpxClient(
            follow_redirects=False, trust_env=remote, event_hooks={"request": [self._sign]}
        )
        self._api = openai.OpenAI(
            api_key="unused",
            base_url=params.api_base,
            max_retries=0,
            timeout=openai.Timeout(params.timeout_seconds, connect=CONNECT_SECONDS),
            http_client=http,
        )

    def complete(self, request: Request) -> Response:
        try:
            text = self._api.post("/chat/completions", body=self._body(request), cast_to=bytes)
            completion = _Completion.model_validate_json(text)
        except openai.APIError as error:
            raise self._explained(error) from None
        except ValidationError:
            raise TransientError("the endpoint's answer is not a chat completion") from None
        self._has_answered = True
        choice = completion.choices[0]
        stopped_early = choice.finish_reason in ("length", "content_filter")
        return Response(
            id=None,
            model=self.params.model,
            message=Message.assistant(choice.message.content or ""),
            finish_reason=choice.finish_reason if stopped_early else "stop",
            usage=(completion.usage or _Tokens()).counted(),
        )

    def models(self) -> list[str]:
        try:
            text = self._api.get("/models", cast_to=bytes, options={"timeout": CONNECT_SECONDS})
            return [model.id for model in _Models.model_validate_json(text).data]
        except openai.APIError as error:
            raise self._explained(error) from None
        except ValidationError:
            raise UnusableError("its answer is not a list of models. Check api_base") from None

    def close(self) -> None:
        self._api.close()

    def _sign(self, request: Any) -> None:
        """The openai package adds keys, accounts and headers from OPENAI_* variables: drop them."""
        for name in set(request.headers) - PLAIN_HEADERS:
            del request.headers[name]
        if self._key:
            request.headers["authorization"] = f"Bearer {self._key}"

    def _body(self, request: Request) -> dict[str, Any]:
        body = {
            "model": self.params.model,
            "messages": [
                {"role": "system", "content": request.system},
                *({"role": m.role, "content": _content(m)} for m in request.messages),
            ],
            "temperature": self.params.temperature,
            "max_tokens": self.params.max_tokens,
            **self.params.extra_body,
        }
        if wanted := request.config.response_format:
            schema = {"name": "reply", "schema": wanted["schema"], "strict": True}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        return body

    def _explained(self, error: openai.APIError) -> EndpointError:
        if isinstance(error, openai.APIStatusError):
            return self._explained_status(error)
        unreached = type(error.__cause__).__name__ in ("ConnectError", "ConnectTimeout")
        if unreached and not self._has_answered:
            return UnusableError(
                f"cannot connect ({error.__cause__}). Check api_base, and that the server is up"
            )
        if isinstance(error, openai.APITimeoutError):
            cause = f"no reply within timeout_seconds ({self.params.timeout_seconds:g})"
            return TransientError(cause, maybe_billed=not unreached)
        return TransientError("the connection failed", maybe_billed=not unreached)

    def _explained_status(self, error: openai.APIStatusError) -> EndpointError:
        status = error.status_code
        said = error.body if isinstance(error.body, str) else json.dumps(error.body)
        if self._key:
            said = said.replace(self._key, "[key]")
        # Servers echo what they refuse, be it half of a key or a recording in base64.
        said = re.sub(r"[\w+/=*-]{40,}|[\w-]*\*{3,}[\w-]*", "...", " ".join(said.split()))[:300]
        cause, pause = f"HTTP {status} {said}", _retry_after(error.response.headers)
        if status in (401, 403) or (status == 400 and WRONG_KEY.search(said)):
            name = self.params.api_key_env
            advice = (
                f"Check the key in {name}" if name else "Name its key's variable in api_key_env"
            )
            return UnusableError(f"{cause}. {advice}")
        if (
            status < 400
            or status in (404, 405, 501)
            or (status == 400 and WRONG_MODEL.search(said))
        ):
            return UnusableError(f"{cause}. Check model, and api_base, which often ends in /v1")
        if status == 402 or NO_CREDIT in said or pause > LONGEST_PAUSE_SECONDS:
            return UnusableError(f"{cause}. The quota is spent: run this again once it is renewed")
        if status in (408, 409, 429) or status >= 500:
            return TransientError(cause, pause)
        return RefusedError(cause)


def reachable(params: LlmParams) -> str | None:
    """Ask for the endpoint's models, which spends no tokens.

    Raises an InputError if it cannot be used. Returns a warning if it does not list the model,
    since some servers answer to any name.
    """
    endpoint = Endpoint(params)
    try:
        models = endpoint.models()
    except EndpointError as error:
        raise InputError(f"{params.api_base}: {error.cause}.") from None
    finally:
        endpoint.close()
    if params.model in models or f"models/{params.model}" in models:
        return None
    return f"{params.api_base} does not list {params.model}. It lists: {some_of(models) or 'none'}."


def _key_for(params: LlmParams) -> str | None:
    if params.api_key_env is None:
        return None
    key = os.environ.get(params.api_key_env, "").strip()
    if not re.fullmatch(r"[!-~]+", key):
        raise InputError(
            f"The environment variable {params.api_key_env} holds no key. "
            f"Set it to your key for {params.api_base}."
        )
    return key


def _content(message: Message) -> str | list[dict[str, Any]]:
    if message.text is not None:
        return str(message.text)
    return [
        {"type": "input_audio", "input_audio": {"data": part.data, "format": "mp3"}}
        if isinstance(part, AudioPart)
        else {"type": "text", "text": part.text}
        for part in message.parts
    ]


def _retry_after(headers: Any) -> float:
    value = headers.get("retry-after", "").strip()
    if re.fullmatch(r"\d+(\.\d+)?", value):
        return float(value)
    date = parsedate_tz(value)
    return mktime_tz(date) - time.time() if date else 0.0
