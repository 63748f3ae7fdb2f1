"""Parameters that the mlcslm stages read, apart from the schema so that they import little."""

from pydantic import Field

from manyvoices.core.params import Params

CORPUS = "mlcslm"
PART = "recordings"  # the one part of its training sets


class WholeSetParams(Params):
    datasets: list[str] = Field(min_length=1)
