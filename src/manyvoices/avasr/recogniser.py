"""From a recording to each speaker's timed words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from manyvoices.avasr.augment import centre_crop
from manyvoices.avasr.features import log_mel
from manyvoices.avasr.greedy import Token, greedy_decode
from manyvoices.avasr.model import FRAMES_PER_STEP, AVParakeet, Inputs
from manyvoices.avasr.params import DecodeParams
from manyvoices.avasr.stretches import Stretch, stretches
from manyvoices.avasr.tokenizer import UNKNOWN, WORD_START
from manyvoices.core.clock import FRAME_RATE, frames_until
from manyvoices.core.types import Recording, Segment, Transcript
from manyvoices.media.timeline import Media

DECODE_BATCH = 32


@dataclass
class Recogniser:
    model: AVParakeet
    tokenizer: Tokenizer
    params: DecodeParams

    @property
    def frame_size(self) -> int:
        return self.model.config.visual.frame_size if self.model.config.visual else 1

    def recognise(self, recording: Recording, media: Media) -> Transcript:
        """One segment a word, in order of speaker and time."""
        return self._recognise(stretches(recording, self.params.mode), recording, media)

    @torch.inference_mode()
    def _recognise(
        self, wanted: Sequence[Stretch], recording: Recording, media: Media
    ) -> Transcript:
        @lru_cache(maxsize=1)  # speakers share the sound
        def features(first: int, stop: int) -> Tensor:
            samples = media.audio(recording, first, stop)
            return torch.from_numpy(log_mel(samples, self.model.mel_bins))[None]

        def encode(stretch: Stretch) -> Tensor:
            config, pieces = self.model.config, []
            for first, stop, kept in self._windows(stretch):
                frames = None
                if config.visual and "video" in config.senses:
                    mouth = media.mouth(stretch.speaker, first, stop)
                    frames = torch.from_numpy(centre_crop(mouth, config.visual.crop_size))[None]
                heard = features(first, stop) if "audio" in config.senses else None
                pieces.append(
                    self._encode(Inputs(torch.tensor([stop - first]), heard, frames))[kept]
                )
            return torch.cat(pieces)

        words: list[Segment] = []
        for start in range(0, len(wanted), DECODE_BATCH):
            batch = wanted[start : start + DECODE_BATCH]
            encoded = [encode(stretch) for stretch in batch]
            decoded = greedy_decode(
                self.model.parakeet, pad_sequence(encoded, True), [len(row) for row in encoded]
            )
            for stretch, tokens in zip(batch, decoded, strict=True):
                words += self._words(tokens, stretch)
        return tuple(words)

    def _encode(self, inputs: Inputs) -> Tensor:
        projector = self.model.parakeet.encoder_projector
        device = projector.weight.device
        with torch.autocast(device.type, torch.bfloat16, self.params.precision == "bfloat16"):
            states, _ = self.model(inputs.to(device))
        encoded: Tensor = projector(states[0].float())
        return encoded

    def _windows(self, stretch: Stretch) -> Iterator[tuple[int, int, slice]]:
        """The frames to encode at once, and which of the resulting steps to keep."""
        length, context = (
            frames_until(seconds / FRAMES_PER_STEP) * FRAMES_PER_STEP
            for seconds in (self.params.window_seconds, self.params.context_seconds)
        )
        for start in range(stretch.first, stretch.stop, length):
            first = max(start - context, stretch.first)
            skip = (start - first) // FRAMES_PER_STEP
            stop = min(start + length + context, stretch.stop)
            yield first, stop, slice(skip, skip + length // FRAMES_PER_STEP)

    def _words(self, tokens: Sequence[Token], stretch: Stretch) -> Iterator[Segment]:
        def seconds(step: int) -> float:
            return min(stretch.first + step * FRAMES_PER_STEP, stretch.stop) / FRAME_RATE

        grouped: list[list[Token]] = []
        for token in tokens:
            if not grouped or self.tokenizer.id_to_token(token.id).startswith(WORD_START):
                grouped.append([])
            grouped[-1].append(token)
        for word in grouped:
            pieces = (self.tokenizer.id_to_token(token.id) for token in word)
            if text := "".join(piece for piece in pieces if piece != UNKNOWN).lstrip(WORD_START):
                end = word[-1].step + max(word[-1].duration, 1)
                yield Segment(stretch.speaker.name, seconds(word[0].step), seconds(end), text)
