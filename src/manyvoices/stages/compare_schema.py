"""What ablations are compared with: their bases, published figures, and their own repeats.

These sections stand outside the tracks', so that no stage that trains or scores depends on them.
"""

from collections.abc import Collection, Iterator, Mapping
from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, NonNegativeInt, model_validator

from manyvoices.core.params import Params
from manyvoices.corpora.dataset import SourceParams
from manyvoices.stages.references import Name, Reference, ancestry, require_known
from manyvoices.tracking.comparison import METRICS

Track = Literal["mcorec", "longform", "qa"]
TRACKS: tuple[Track, ...] = get_args(Track)
COMPARISONS = ("builds_on", "published")

Figures = dict[str, Annotated[float, Field(ge=0, le=2)]]  # by metric; fractions, not percentages


class PublishedParams(Params):
    source: str
    split: str
    ablations: dict[Name, Figures] = Field(default_factory=dict)  # those that ours reproduce
    others: dict[str, Figures] = Field(default_factory=dict)  # systems that we have no row for


class RepeatParams(Params):
    seeds: tuple[NonNegativeInt, ...] = ()  # besides the profile's own
    ablations: tuple[Name, ...] = ()

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if len(set(self.seeds)) < len(self.seeds):
            raise ValueError("seeds has one seed twice")
        if self.seeds and not self.ablations:
            raise ValueError("has seeds, so name the ablations to repeat")
        return self


class ComparisonSections(Params):
    seed: NonNegativeInt
    subset: Annotated[float, Field(gt=0, le=1)] | None = None
    builds_on: dict[Track, dict[Name, Name | None]] = Field(default_factory=dict)
    published: dict[Track, list[PublishedParams]] = Field(default_factory=dict)
    repeats: dict[Track, RepeatParams] = Field(default_factory=dict)

    def repeated(self, track: Track) -> tuple[str, ...]:
        repeats = self.repeats.get(track)
        return repeats.ablations if repeats and repeats.seeds else ()

    def require_comparable(self, track: Track, ablations: Collection[str]) -> None:
        require_known(self._references(track, ablations))
        bases = self.builds_on.get(track, {})
        for name in bases:
            try:
                ancestry(name, bases)
            except ValueError as error:
                raise ValueError(f"in builds_on.{track}, {error}") from None
        if self.seed in self.repeats.get(track, RepeatParams()).seeds:
            raise ValueError(
                f"repeats.{track}.seeds has {self.seed}, the profile's own seed, which always "
                "counts; list only the others"
            )

    def _references(self, track: Track, ablations: Collection[str]) -> Iterator[Reference]:
        for name, base in self.builds_on.get(track, {}).items():
            yield f"a key of builds_on.{track}", name, ablations
            if base:
                yield f"builds_on.{track}.{name}", base, ablations
        for one in self.published.get(track, ()):
            yield from ((f"an ablation of published.{track}", n, ablations) for n in one.ablations)
            for figures in (*one.ablations.values(), *one.others.values()):
                yield from ((f"a metric of published.{track}", m, METRICS[track]) for m in figures)
        for name in self.repeated(track):
            yield f"an item of repeats.{track}.ablations", name, ablations


def still_applying(parent: Mapping[str, Any], child: Mapping[str, Any]) -> dict[str, Any]:
    """What a profile inherits of COMPARISONS: entries for the ablations that it keeps, and
    published figures only while it keeps the dev data too. Neither tree is checked yet."""
    builds_on, published = {}, {}
    for track in TRACKS:
        kept = _at(child, track, "ablations") or ()
        bases = _at(parent, "builds_on", track) or {}
        builds_on[track] = {name: base for name, base in bases.items() if {name, base} <= {*kept}}
        sources = _at(parent, "published", track)
        if sources and _dev(parent, track) == _dev(child, track):
            published[track] = [
                one
                | {"ablations": {n: f for n, f in one.get("ablations", {}).items() if n in kept}}
                for one in sources
            ]
    return {"builds_on": builds_on, "published": published}


def _dev(tree: Mapping[str, Any], track: str) -> list[Any]:
    corpus = "mcorec" if track == "mcorec" else "mlcslm"
    dataset = (corpus, "datasets", _at(tree, track, "report_on"))
    stated = [_at(tree, *dataset, key) for key in SourceParams.model_fields]
    return [*stated, _at(tree, track, "questions", "dev")]


def _at(tree: Any, *keys: Any) -> Any:
    for key in keys:
        tree = tree.get(key) if isinstance(tree, dict) else None
    return tree
