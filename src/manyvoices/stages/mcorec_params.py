"""How the mcorec track's models, decodings and groupings are combined into ablations."""

from typing import Literal, Self

from pydantic import model_validator

from manyvoices.core.params import Params


class DecodingParams(Params):
    model: str
    decode: str


class AblationParams(Params):
    decoding: str
    grouping: str
    transcripts: Literal["recognised", "reference"] = "recognised"  # what the grouping reads
    control: bool = False

    @model_validator(mode="after")
    def _labels_are_a_control(self) -> Self:
        if self.transcripts == "reference" and not self.control:
            raise ValueError("groups by the reference transcripts, so it needs `control: true`")
        return self
