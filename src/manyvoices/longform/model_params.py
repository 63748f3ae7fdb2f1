"""Parameters of the track's backbones and of the models that are tuned from them."""

import pkgutil
from typing import Self

from pydantic import Field, PositiveInt, field_validator, model_validator

from manyvoices.core.errors import some_of
from manyvoices.core.params import Params
from manyvoices.longform import backbones


def kinds() -> list[str]:
    modules = pkgutil.iter_modules(backbones.__path__)
    return [module.name for module in modules if not module.ispkg]


class BackboneParams(Params):
    kind: str  # a module of longform/backbones
    source: str | None = None  # a hub id, with or without @revision, or a folder
    random: dict[str, PositiveInt] | None = None  # or else the shape of a model with random weights

    @field_validator("kind")
    @classmethod
    def _is_installed(cls, kind: str) -> str:
        if kind not in kinds():
            raise ValueError(f"there is no backbone {kind!r}; the kinds are {some_of(kinds())}")
        return kind

    @model_validator(mode="after")
    def _has_one_origin(self) -> Self:
        if (self.source is None) == (self.random is None):
            raise ValueError("a backbone has either a source or a random shape")
        return self


class ExampleParams(Params):
    crop: bool = False  # random leading-silence cropping
    mask: bool = False  # silences the sound outside the labelled spans
    token_budget: PositiveInt | None = None  # for one example; None is the backbone's context
    skip_unsplittable: bool = False  # otherwise speech that is too long without a pause is refused


class ModelParams(ExampleParams):
    backbone: str
    set: str
    schedule: str
    gradient_checkpointing: bool = False
    hold_words: float = Field(0, ge=0, le=1)  # the untuned model's share in each word's target
