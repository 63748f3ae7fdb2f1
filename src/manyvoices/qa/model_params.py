"""A model's settings. Plain dataclasses, so that a model needs nothing but torch to be built."""

import pkgutil
from dataclasses import dataclass
from typing import Literal

from manyvoices.qa import backbones


def _require_positive(**values: float | None) -> None:
    for name, value in values.items():
        if value is not None and not value > 0:
            raise ValueError(f"{name} must be greater than 0")


@dataclass(frozen=True)
class BackboneParams:
    kind: str  # a module of qa.backbones
    source: str | None  # a folder or `hub id[@revision]`; None makes a tiny one with random weights
    encoder: str | None = None  # the same, for a backbone that joins two checkpoints
    layers: int | None = None  # of such a backbone's decoder, the first to keep; None keeps all
    dtype: Literal["auto", "float32", "bfloat16"] = "auto"  # auto: bfloat16 where that is fast
    cut_seconds: float | None = None  # hears only this much of each recording; None: all of it

    def __post_init__(self) -> None:
        kinds = [module.name for module in pkgutil.iter_modules(backbones.__path__)]
        if self.kind not in kinds:
            raise ValueError(f"kind is {self.kind!r}, but must be one of: {', '.join(kinds)}")
        _require_positive(layers=self.layers, cut_seconds=self.cut_seconds)


@dataclass(frozen=True)
class ChatParams:
    """How a question and its answer are written."""

    answer: Literal["letter", "text"] = "letter"
    tagged: bool = False  # the answer stands between <answer> and </answer>
    list_options: bool = True
    instruction: str = ""  # follows the options

    def __post_init__(self) -> None:
        if self.answer == "letter" and not self.list_options:
            raise ValueError("a letter means nothing unless list_options is true")


@dataclass(frozen=True)
class AnswerParams:
    method: Literal["score", "generate"] = "score"
    spare_tokens: int = 16  # that a generated reply may take beyond the longest right form
    batch_tokens: int = 4096  # of questions in one pass, with padding; bounds the memory

    def __post_init__(self) -> None:
        _require_positive(spare_tokens=self.spare_tokens, batch_tokens=self.batch_tokens)
