"""Examples turned into augmented, padded tensors."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch
from numpy.random import Generator
from numpy.typing import NDArray
from tokenizers import Tokenizer
from torch.nn.utils.rnn import pad_sequence

from manyvoices.avasr.augment import augment_features, augment_frames, augment_samples
from manyvoices.avasr.examples import Example, Examples
from manyvoices.avasr.features import log_mel
from manyvoices.avasr.model import Inputs
from manyvoices.avasr.objectives import Batch
from manyvoices.avasr.params import AugmentParams
from manyvoices.avasr.visual import VisualEncoder
from manyvoices.scoring.normalise import normalise

_target_text = lru_cache(maxsize=1 << 16)(normalise)  # a clip's text recurs in many mixtures


class Batches:
    """Leave out `mel_bins` or `crop_size` to do without that sense.

    A `frozen_visual` encoder is run here, in the loader's process. On a CPU that puts a second core
    to better use than a second thread on a small model's matrices.
    """

    def __init__(
        self,
        parts: Sequence[Examples],
        tokenizer: Tokenizer,
        augment: AugmentParams,
        *,
        mel_bins: int | None,
        crop_size: int | None,
        frozen_visual: VisualEncoder | None = None,
    ) -> None:
        self.parts, self.tokenizer, self.augment = parts, tokenizer, augment
        self.mel_bins, self.crop_size, self.frozen_visual = mel_bins, crop_size, frozen_visual
        self.costs = np.concatenate([part.seconds for part in parts])
        self.offsets = np.cumsum([0, *(len(part.seconds) for part in parts)])

    def name(self, item: int) -> str:
        part, index = self._locate(item)
        return part.name(index)

    def collate(self, items: Sequence[tuple[int, Generator]]) -> Batch:
        lengths, targets, features, frames = [], [], [], []
        rows = -(-len(items) // self.augment.join)
        for row in (items[start::rows] for start in range(rows)):
            # Separate streams, so that a control sees its one sense exactly as the full model does.
            order_rng, audio_rng, video_rng = row[0][1].spawn(3)
            examples = [self._draw(*row[index]) for index in order_rng.permutation(len(row))]
            lengths.append(sum(example.frames for example in examples))
            text = " ".join(filter(None, (_target_text(example.text) for example in examples)))
            ids = self.tokenizer.encode(text, add_special_tokens=False).ids
            targets.append(np.array(ids, np.int64))
            if self.mel_bins:
                samples = np.concatenate([example.audio() for example in examples])
                heard = log_mel(augment_samples(samples, self.augment, audio_rng), self.mel_bins)
                features.append(augment_features(heard, self.augment, audio_rng))
            if self.crop_size:
                mouth = np.concatenate([example.mouth() for example in examples])
                frames.append(augment_frames(mouth, self.crop_size, self.augment, video_rng))
        inputs = Inputs(
            torch.tensor(lengths),
            _padded(features) if features else None,
            _padded(frames) if frames else None,
        )
        if self.frozen_visual and frames:
            inputs.seen = self.frozen_visual(inputs.frames, inputs.lengths)
        return Batch(inputs, _padded(targets), torch.tensor([len(ids) for ids in targets]))

    def _draw(self, item: int, rng: Generator) -> Example:
        part, index = self._locate(item)
        return part.draw(index, rng)

    def _locate(self, item: int) -> tuple[Examples, int]:
        part = int(np.searchsorted(self.offsets, item, side="right")) - 1
        return self.parts[part], item - int(self.offsets[part])


def _padded(rows: Sequence[NDArray[np.generic]]) -> torch.Tensor:
    return pad_sequence([torch.from_numpy(row) for row in rows], batch_first=True)
