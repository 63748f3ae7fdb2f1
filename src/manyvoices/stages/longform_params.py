"""Parameters that only the longform track's decode and score stages read."""

from pathlib import Path

from manyvoices.core.params import Params
from manyvoices.stages.layout import AVERAGED


class DecodingParams(Params):
    model: str  # a tuned model, or a backbone as it is published
    ema: bool = False

    @property
    def folder(self) -> Path:
        """Within the track's models."""
        return Path(self.model, AVERAGED) if self.ema else Path(self.model)


class AblationParams(Params):
    decoding: str
    alternate: bool = False  # keeps the words, and switches the speaker at each pause
    control: bool = False
