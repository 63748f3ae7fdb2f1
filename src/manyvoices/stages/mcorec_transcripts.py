"""The transcripts that grouping reads in the pipeline, and where each judge's answers lie.

A source is `train` (the labels of `fit_on`, at each rate of word errors), `reference` (dev's
labels), `spoilt` (those at each rate, with and without passive speakers) or `recognised`.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from pydantic import Field

from manyvoices.avasr.cues import CueParams, to_cues
from manyvoices.core.params import Params, ParamsFile
from manyvoices.core.types import Recording
from manyvoices.corpora.dataset import Dataset, Fraction
from manyvoices.formats.seglst import read_seglst
from manyvoices.grouping.noise import spoilt
from manyvoices.grouping.params import Ask
from manyvoices.stages.layout import Layout

Asks = tuple[Ask, ...]
Rates = Annotated[tuple[Fraction, ...], Field(min_length=1)]


class RecognisedParams(Params):
    judge: str
    decoding: str
    asks: Asks


class Transcripts:
    def __init__(self, params: ParamsFile) -> None:
        self.params, self.layout = params, Layout.of(params, "mcorec")

    def dataset(self, key: str) -> Dataset:
        return Dataset(self.layout.data / self.params.get(f"mcorec.{key}", str))

    def train(self) -> list[Recording]:
        seed, recordings = self.params.get("seed", int), self.dataset("fit_on").recordings
        return [spoilt(one, rate, seed) for rate in self._rates("train") for one in recordings]

    def reference(self) -> list[Recording]:
        return self.dataset("report_on").recordings

    def spoilt(self) -> Iterator[tuple[float, bool, list[Recording]]]:
        """Each rate, whether speakers were made passive, and the recordings."""
        seed, recordings = self.params.get("seed", int), self.reference()
        for passive in (False, True):
            for rate in self._rates("dev"):
                yield rate, passive, [spoilt(r, rate, seed, passive=passive) for r in recordings]

    def recognised(self, decoding: str) -> list[Recording]:
        words = read_seglst(self.layout.words / f"{decoding}.seglst.json")
        cues = self.params.get("mcorec.cues", CueParams)
        return [
            replace(one, transcript=to_cues(words.get(one.id, ()), one, cues))
            for one in self.reference()
        ]

    def judged(self, judges: Iterable[str], source: str, decoding: str = "") -> dict[str, Path]:
        folder = {"reference": "dev/reference", "recognised": f"dev/recognised/{decoding}"}
        root = self.layout.root / "judged" / folder.get(source, source)
        return {judge: root / f"{judge}.json" for judge in judges}

    def fitted(self, grouping: str) -> Path:
        return self.layout.root / "groupings" / f"{grouping}.json"

    def _rates(self, split: str) -> list[float]:
        rates = self.params.get(f"mcorec.word_errors.{split}", tuple[float, ...])
        return sorted(set(rates))
