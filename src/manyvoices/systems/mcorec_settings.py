"""All that the MCoRec system holds besides its recogniser. Nothing here needs torch."""

from pydantic import Field

from manyvoices.avasr.cues import CueParams
from manyvoices.avasr.params import DecodeParams
from manyvoices.core.params import Params
from manyvoices.grouping.params import GroupingParams, JudgeParams


class Settings(Params):
    decode: DecodeParams
    cues: CueParams
    grouping: GroupingParams  # fitted
    judges: dict[str, JudgeParams] = Field(default_factory=dict)  # those that it consults

    def notices(self) -> list[str]:
        """What leaves the process when the system runs."""
        return [
            f"This model sends the recognised words to {llm.model} at {llm.api_base}"
            + (f", with the key in {llm.api_key_env}." if llm.api_key_env else ".")
            for judge in self.judges.values()
            if (llm := judge.llm)
        ]
