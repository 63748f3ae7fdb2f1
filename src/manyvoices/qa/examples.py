"""A pool of questions as training items: each is one hearing of a recording, with its questions."""

import logging
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy.random import Generator
from torch import Tensor

from manyvoices.core.clock import SAMPLES_PER_FRAME
from manyvoices.core.errors import some_of
from manyvoices.core.questions import Question
from manyvoices.core.types import Recording
from manyvoices.media.timeline import Media
from manyvoices.qa.backbone import Backbone, Samples
from manyvoices.qa.chat import Chat, Exchange
from manyvoices.qa.encodings import Encodings, read_encoding
from manyvoices.qa.model_params import ChatParams
from manyvoices.qa.objective import Batch, Pack

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Item:
    recording: Recording
    media: Media
    turns: Sequence[Exchange]


class Examples:
    """Refuses, before any step, a recording that does not fit the context with its questions."""

    def __init__(
        self,
        asked: Iterable[tuple[Recording, Media, Sequence[Question]]],
        backbone: Backbone,
        form: ChatParams,
        pack: int,
        seed: int,
        encodings: Encodings | None = None,
    ) -> None:
        self.backbone, self.encodings = backbone, encodings
        chat, rng = Chat(backbone.template, form), np.random.default_rng(seed)
        self.items: list[Item] = []
        needs = []
        for recording, media, questions in asked:
            turns = [chat.turn(questions[n]) for n in rng.permutation(len(questions))]
            packs = -(-len(turns) // pack)
            self.items += [Item(recording, media, turns[n::packs]) for n in range(packs)]
            longest = max(map(len, turns))
            needs.append((recording.id, samples_of(recording), longest))
        backbone.require_room(needs)
        self.cut = cut_recordings(backbone, {name: samples for name, samples, _ in needs})
        self.costs = np.array([len(item.turns) for item in self.items], float)

    def name(self, item: int) -> str:
        return self.items[item].recording.id

    def collate(self, items: Sequence[tuple[int, Generator]]) -> Batch:
        return Batch([self._pack(self.items[number]) for number, _ in items])

    def encoded(self) -> Iterator[Tensor]:
        """Each recording once, in no order that means anything."""
        items = list({item.recording.id: item for item in self.items}.values())
        for number in np.random.default_rng(0).permutation(len(items)):
            with torch.no_grad(), self.backbone.mixed_precision():
                encoded = (self.encodings or self.backbone).hear(self._samples(items[number]))
            yield encoded

    def _samples(self, item: Item) -> Samples:
        samples = item.media.audio(item.recording, 0, item.recording.frames)
        return samples[: self.backbone.heard(len(samples))]

    def _pack(self, item: Item) -> Pack:
        samples = self._samples(item)
        file = self.encodings.file(samples) if self.encodings else None
        if file and file.exists():
            return Pack(read_encoding(file), True, len(samples), item.turns)
        return Pack(self.backbone.spectrogram(samples), False, len(samples), item.turns, file)


def samples_of(recording: Recording) -> int:
    return recording.frames * SAMPLES_PER_FRAME


def cut_recordings(backbone: Backbone, samples: Mapping[str, int]) -> list[str]:
    """Those that the model hears only the start of, since its `cut_seconds` asks for that."""
    cut = [name for name, count in samples.items() if backbone.heard(count) < count]
    if cut:
        seconds = backbone.params.cut_seconds
        log.warning("Hearing only the first %g s of %s (cut_seconds)", seconds, some_of(cut))
    return cut
