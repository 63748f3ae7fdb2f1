"""All that the MCoRec system holds besides its recogniser. Nothing here needs torch."""

import shlex
from collections.abc import Iterable
from typing import Self

from pydantic import Field, model_validator

from manyvoices.avasr.cues import CueParams
from manyvoices.avasr.params import DecodeParams
from manyvoices.core.errors import InputError
from manyvoices.core.params import Params
from manyvoices.grouping.params import GroupingParams, JudgeParams
from manyvoices.llm.params import LlmParams


class Settings(Params):
    decode: DecodeParams
    cues: CueParams
    grouping: GroupingParams  # fitted
    judges: dict[str, JudgeParams] = Field(default_factory=dict)  # those that it consults

    @model_validator(mode="after")
    def _can_run(self) -> Self:
        if not self.grouping.is_fitted:
            raise ValueError("grouping lacks its fitted values")
        for name, ask in self.grouping.asks.items():
            if name not in self.judges or (ask == "joint" and not self.judges[name].llm):
                raise ValueError(f"judges has no {name!r} that can answer the grouping")
        return self

    def notices(self) -> list[str]:
        """What leaves the process when the system runs."""
        return [_notice(llm) for llm in self._llms()]

    def require_allowed(self, endpoints: Iterable[str]) -> None:
        allowed = {address.rstrip("/") for address in endpoints}
        for llm in self._llms():
            if llm.api_base not in allowed:
                raise InputError(
                    f"{_notice(llm)} Nothing was sent. If you trust that address, "
                    f"add --allow-endpoint {shlex.quote(llm.api_base)}"
                )

    def _llms(self) -> list[LlmParams]:
        return [judge.llm for judge in self.judges.values() if judge.llm]


def _notice(llm: LlmParams) -> str:
    key = f", with the key in {llm.api_key_env}" if llm.api_key_env else ""
    return f"This model sends the recognised words to {llm.model!r} at {llm.api_base}{key}."
