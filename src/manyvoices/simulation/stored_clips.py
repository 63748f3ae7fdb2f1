"""The clips that mixtures are made of, read from their manifests as they are needed."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from manyvoices.core.files import parse_json
from manyvoices.core.types import Recording
from manyvoices.corpora.dataset import MANIFEST, Dataset
from manyvoices.media.timeline import Media


class StoredClips(Sequence[tuple[Recording, Media]]):
    """Eight bytes a clip. As objects, a real corpus takes 2 GB in every rank and loader process."""

    def __init__(self, datasets: Iterable[Dataset]) -> None:
        self.parts = []
        for dataset in datasets:
            with (dataset.folder / MANIFEST).open("rb") as lines:
                ends = np.fromiter(map(len, lines), np.int64).cumsum()  # the header's comes first
            self.parts.append((dataset.folder / MANIFEST, ends[:-1], dataset.media))
        self.firsts = [0, *accumulate(len(starts) for _, starts, _ in self.parts)]

    def __len__(self) -> int:
        return self.firsts[-1]

    def __getitem__(self, index: Any) -> Any:
        place = range(len(self))[index]
        if isinstance(place, range):
            return [self[one] for one in place]
        part = bisect_right(self.firsts, place) - 1
        path, starts, media = self.parts[part]
        with path.open("rb") as lines:
            lines.seek(starts[place - self.firsts[part]])
            return parse_json(lines.readline().decode(), Recording, path), media
