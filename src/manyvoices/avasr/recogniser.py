"""From a recording to each speaker's timed words."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import torch
from tokenizers import Tokenizer
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from manyvoices.avasr.augment import centre_crop
from manyvoices.avasr.features import log_mel
from manyvoices.avasr.greedy import Token, greedy_decode
from manyvoices.avasr.model import FRAMES_PER_STEP, AVParakeet, Inputs
from manyvoices.avasr.params import DecodeParams
from manyvoices.avasr.stalls import mouth_motion, stalls
from manyvoices.avasr.stretches import Stretch, stretches
from manyvoices.avasr.tokenizer import UNKNOWN, WORD_START
from manyvoices.core.clock import FRAME_RATE, frames_until
from manyvoices.core.memory import is_out_of_memory
from manyvoices.core.types import Recording, Segment, Speaker, Transcript
from manyvoices.media.timeline import Media

log = logging.getLogger(__name__)

DECODE_BATCH = 32
LEAST_WINDOW_SECONDS = 10


@dataclass(frozen=True)
class Recognition:
    words: Transcript
    stalls: int  # stretches with a moving mouth but no words, which were decoded again
    stalls_left: int  # those that have none even so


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
        return self.recognition(recording, media).words

    def recognition(self, recording: Recording, media: Media) -> Recognition:
        """If attention over a window does not fit in memory, ever shorter windows are tried."""
        try:
            return self._recognition(recording, media)
        except (MemoryError, RuntimeError) as error:
            window = min(self.params.window_seconds, recording.duration) / 2
            if not is_out_of_memory(error) or window < LEAST_WINDOW_SECONDS:
                raise
        log.warning(
            "%s: memory ran out, so it is encoded in windows of %.0f s", recording.id, window
        )
        context = min(self.params.context_seconds, window / 4)
        shorter = {"window_seconds": window, "context_seconds": context}
        return replace(self, params=self.params.model_copy(update=shorter)).recognition(
            recording, media
        )

    def _recognition(self, recording: Recording, media: Media) -> Recognition:
        source = _Source(recording, media, self.model)
        wanted = stretches(recording, self.params.mode)
        words: list[Segment] = []
        retries: list[Transcript] = []
        for stretch, found in zip(wanted, self._decode(wanted, source), strict=True):
            again = list(self._retry(stretch, found, source))
            words += sorted(chain(found, *again), key=lambda word: word.start)
            retries += again
        return Recognition(tuple(words), len(retries), sum(not one for one in retries))

    def _retry(
        self, stretch: Stretch, found: Transcript, source: "_Source"
    ) -> Iterator[Transcript]:
        if self.params.stall_seconds is None:
            return
        name = stretch.speaker.name
        stalled = list(stalls(stretch, found, source.motion[name], self.params.stall_seconds))
        for gap, words in zip(stalled, self._decode(stalled, source), strict=True):
            yield words
            log.warning(
                "%s %s: a moving mouth but no words from %.0f to %.0f s; decoded again, %d found",
                *(source.recording.id, name, gap.first / FRAME_RATE, gap.stop / FRAME_RATE),
                len(words),
            )

    @torch.inference_mode()
    def _decode(self, wanted: Sequence[Stretch], source: "_Source") -> list[Transcript]:
        transcripts = []
        for start in range(0, len(wanted), DECODE_BATCH):
            batch = wanted[start : start + DECODE_BATCH]
            pieces: list[list[Tensor]] = [[] for _ in batch]
            windows = [
                (*w, row) for row, stretch in enumerate(batch) for w in self._windows(stretch)
            ]
            # In order of time, so that the speakers of a window share its audio features.
            for first, stop, kept, row in sorted(windows, key=lambda window: window[:2]):
                pieces[row].append(
                    self._encode(source.inputs(batch[row].speaker, first, stop))[kept]
                )
            encoded = [torch.cat(row) for row in pieces]
            lengths = [len(row) for row in encoded]
            decoded = greedy_decode(self.model.parakeet, pad_sequence(encoded, True), lengths)
            transcripts += [tuple(self._words(*pair)) for pair in zip(decoded, batch, strict=True)]
        return transcripts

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

        def piece_of(token: Token) -> str:
            return self.tokenizer.id_to_token(token.id) or UNKNOWN

        grouped: list[list[Token]] = []
        for token in tokens:
            if not grouped or piece_of(token).startswith(WORD_START):
                grouped.append([])
            grouped[-1].append(token)
        for word in grouped:
            pieces = (piece_of(token) for token in word)
            if text := "".join(piece for piece in pieces if piece != UNKNOWN).lstrip(WORD_START):
                end = word[-1].step + max(word[-1].duration, 1)
                yield Segment(stretch.speaker.name, seconds(word[0].step), seconds(end), text)


class _Source:
    """One recording as the model's inputs. It notes how much each mouth moves as it goes."""

    def __init__(self, recording: Recording, media: Media, model: AVParakeet) -> None:
        self.recording, self.media, self.model = recording, media, model
        frames = max(frames_until(speaker.scored.end) for speaker in recording.speakers)
        self.motion = {speaker.name: np.zeros(frames, np.float32) for speaker in recording.speakers}
        self.features: dict[tuple[int, int], Tensor] = {}  # of the latest window

    def inputs(self, speaker: Speaker, first: int, stop: int) -> Inputs:
        config, frames = self.model.config, None
        if "audio" in config.senses and (first, stop) not in self.features:
            heard = log_mel(self.media.audio(self.recording, first, stop), self.model.mel_bins)
            self.features = {(first, stop): torch.from_numpy(heard)[None]}
        if config.visual and "video" in config.senses:
            mouth = centre_crop(self.media.mouth(speaker, first, stop), config.visual.crop_size)
            self.motion[speaker.name][first:stop] = mouth_motion(mouth)
            frames = torch.from_numpy(mouth)[None]
        return Inputs(torch.tensor([stop - first]), self.features.get((first, stop)), frames)
