"""The sections of the qa track's parameters that make its pools."""

from collections import Counter
from collections.abc import Iterator
from typing import Annotated, Self

from pydantic import Field, model_validator

from manyvoices.core.errors import some_of
from manyvoices.core.params import Params
from manyvoices.qa import pool_params as pools
from manyvoices.qa.llm_params import LlmGeneratorParams, LlmRewriterParams
from manyvoices.stages.references import Name, Reference, require_known

GeneratorParams = Annotated[pools.MeasuredParams | LlmGeneratorParams, Field(discriminator="kind")]
RewriterParams = Annotated[pools.WordingParams | LlmRewriterParams, Field(discriminator="kind")]


class PoolSections(Params):
    questions: pools.HeldOutParams
    written: dict[Name, pools.WrittenParams]
    generators: dict[Name, GeneratorParams]
    rewriters: dict[Name, RewriterParams]
    generated: dict[Name, pools.GeneratedParams]
    filtered: dict[Name, pools.FilteredParams]
    matched: dict[Name, pools.MatchedParams]

    @property
    def pools(self) -> list[str]:
        return [*self.generated, *self.filtered, *self.matched]

    @model_validator(mode="after")
    def _pools_are_consistent(self) -> Self:
        if twice := [name for name, uses in Counter(self.pools).items() if uses > 1]:
            raise ValueError(f"two pools are called {some_of(twice)}")
        require_known(self._pool_references())
        return self

    def _pool_references(self) -> Iterator[Reference]:
        measured = [name for name, one in self.generators.items() if one.kind == "measured"]
        for name, written in self.written.items():
            yield f"written.{name}.generator", written.generator, measured
        for name, generated in self.generated.items():
            able = measured if generated.planted else self.generators
            yield f"generated.{name}.generator", generated.generator, able
        for name, filtered in self.filtered.items():
            yield f"filtered.{name}.pool", filtered.pool, self.generated
        for name, matched in self.matched.items():
            yield f"matched.{name}.pool", matched.pool, self.filtered
            yield f"matched.{name}.rewriter", matched.rewriter, self.rewriters
