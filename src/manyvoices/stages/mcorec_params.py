"""How the mcorec track's models, decodings and groupings are combined into ablations."""

from manyvoices.core.params import Params


class DecodingParams(Params):
    model: str
    decode: str


class AblationParams(Params):
    decoding: str
    grouping: str
    control: bool = False
