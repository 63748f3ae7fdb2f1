"""Which language model is called, where and how."""

from typing import Annotated
from urllib.parse import urlsplit

from pydantic import Field, JsonValue, field_validator

from manyvoices.core.params import Params

# The client sets these, and its checks and cost limits rely on them.
OWN_FIELDS = {"model", "messages", "temperature", "max_tokens", "response_format", "n", "stream"}


class LlmParams(Params, hide_input_in_errors=True):
    """A model behind an OpenAI-compatible chat endpoint. There is no default host."""

    model: str = Field(min_length=1, description="The name by which the endpoint knows it.")
    api_base: str = Field(description="Up to /chat/completions, such as http://127.0.0.1:8000/v1.")
    api_key_env: str | None = Field(
        None, description="The environment variable that holds the key. Unset, no key is sent."
    )
    temperature: float = Field(0.0, ge=0, le=2)
    max_tokens: int = Field(2048, gt=0, description="Of one reply, reasoning included.")
    extra_body: dict[str, JsonValue] = Field({}, description="Further fields of each request.")
    json_schema: bool = Field(False, description="Have the server hold replies to their schema.")
    concurrency: int = Field(16, ge=1, le=512, description="Calls in flight.")
    requests_per_minute: Annotated[float, Field(gt=0)] | None = None
    timeout_seconds: float = Field(300.0, gt=0, description="For one attempt.")
    attempts: int = Field(5, ge=1, description="For one item, the first included.")
    backoff_seconds: float = Field(1.0, ge=0, description="The first wait; each later one doubles.")

    @field_validator("api_base")
    @classmethod
    def _plain_address(cls, address: str) -> str:
        parts = urlsplit(address)
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("must be an http or https address, such as http://127.0.0.1:8000/v1")
        if not address.isprintable() or " " in address:
            raise ValueError("may hold no space or control character")
        if "@" in parts.netloc or parts.query or parts.fragment:
            raise ValueError("may hold no password or query; name a key with api_key_env")
        return address.rstrip("/")

    @field_validator("api_key_env")
    @classmethod
    def _a_name(cls, name: str | None) -> str | None:
        if name is not None and not (name.isidentifier() and name.isupper()):
            raise ValueError("must be a variable's name in capitals, such as LLM_KEY, not the key")
        return name

    @field_validator("extra_body")
    @classmethod
    def _only_extras(cls, body: dict[str, JsonValue]) -> dict[str, JsonValue]:
        if taken := sorted(OWN_FIELDS & body.keys()):
            raise ValueError(f"may not set {', '.join(taken)}, which the client sets")
        return body


class CostParams(Params):
    """Prices, all in one currency, and the most that one run may spend."""

    cap: float = Field(ge=0)
    input_per_million: float = Field(ge=0, description="Tokens of text.")
    audio_per_million: float = Field(ge=0)
    output_per_million: float = Field(ge=0, description="Reasoning is billed as output.")
    audio_tokens_per_second: float = Field(32.0, gt=0)
    reply_tokens: int = Field(4000, gt=0, description="Expected of one reply, reasoning included.")
