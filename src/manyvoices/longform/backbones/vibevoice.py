"""VibeVoice-ASR: speakers, times and words in one pass over a whole recording."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import soxr
import torch
from safetensors.torch import save_file
from torch import Tensor, nn
from transformers import Qwen2Config, VibeVoiceAsrForConditionalGeneration, VibeVoiceAsrProcessor

from manyvoices.core.clock import SAMPLE_RATE
from manyvoices.core.errors import InputError, some_of
from manyvoices.core.types import Transcript
from manyvoices.longform.backbone import Clip, Reply
from manyvoices.longform.vibevoice.decoder import write
from manyvoices.longform.vibevoice.draft import Draft
from manyvoices.longform.vibevoice.passes import (
    END_OF_TURN,
    HEADER,
    LORA_TARGETS,
    Example,
    Prompt,
    example_loss,
)
from manyvoices.longform.vibevoice.segments import serialise
from manyvoices.longform.vibevoice.tiny import tiny_model, tiny_processor
from manyvoices.longform.vibevoice.vocabulary import Vocabulary
from manyvoices.training.pretrained import load_pretrained

TRAINED_SECONDS, TRAINED_TOKENS = 3600, 65_536  # the makers' limits
DENSE_TOKENS_A_SECOND = 19_000 / 1800
# A reply's budget is nearly four times that, for scripts that take several tokens a character.
BUDGET_TOKENS_A_SECOND, BUDGET_TOKENS = 40, 128


class VibeVoice:
    names_speakers = True
    lora_targets: Sequence[str] = LORA_TARGETS

    def __init__(self, model: Any, processor: Any) -> None:
        self.model, self.processor = model, processor
        self.vocabulary = Vocabulary(processor.tokenizer)
        self.end_of_turn: int = processor.tokenizer.convert_tokens_to_ids(END_OF_TURN)
        self.rate: int = processor.feature_extractor.sampling_rate
        self.latents_a_second = (
            self.rate / model.config.acoustic_tokenizer_encoder_config.hop_length
        )
        (request,) = processor.apply_transcription_request([np.zeros(1)], tokenize=False)
        # The released template leaves the header for the model to write.
        self.request: str = request.removesuffix(HEADER) + HEADER
        self.context_tokens: int = min(
            model.config.text_config.max_position_embeddings, TRAINED_TOKENS
        )
        room = self.context_tokens - self._prompt_tokens(0)
        self.window_seconds: float = min(
            room // (self.latents_a_second + DENSE_TOKENS_A_SECOND), TRAINED_SECONDS
        )

    def frozen(self) -> Mapping[str, Sequence[nn.Module]]:
        inner = self.model.model
        return {
            "encoders": [inner.acoustic_tokenizer_encoder, inner.semantic_tokenizer_encoder],
            "projector": [inner.multi_modal_projector],
        }

    def tokens_of(self, seconds: float, transcript: Transcript) -> int:
        """With each time at its most digits, so that the count still holds after cropping."""
        widest = [
            replace(segment, start=int(segment.start) + 0.11, end=int(segment.end) + 0.11)
            for segment in transcript
        ]
        return self._prompt_tokens(seconds) + len(self._reply(tuple(widest)))

    def collate(self, clips: Sequence[Clip]) -> list[Example]:
        return [
            Example(self.prompt(clip), torch.tensor(self._reply(clip.transcript))) for clip in clips
        ]

    def loss(self, batch: Sequence[Example]) -> Tensor:
        # One at a time: an example is long enough to fill a GPU, and needs no padding or mask.
        return torch.stack([example_loss(self.model, example) for example in batch]).mean()

    def decode(self, clips: Sequence[Clip], temperature: float = 0, seed: int = 0) -> list[Reply]:
        drafts = [Draft(self.vocabulary, clip.seconds, self.budget(clip.seconds)) for clip in clips]
        if drafts:
            write(self.model, map(self.prompt, clips), drafts, temperature, seed)
        return [draft.reply() for draft in drafts]

    def budget(self, seconds: float) -> int:
        """The most tokens in the reply to a clip of this length."""
        room = self.context_tokens - self._prompt_tokens(seconds)
        if room <= 0:
            raise ValueError(
                f"{seconds} s fill the context; the window is {self.window_seconds} s."
            )
        return min(BUDGET_TOKENS + math.ceil(BUDGET_TOKENS_A_SECOND * seconds), room)

    def prompt(self, clip: Clip) -> Prompt:
        # The processor does not resample: it would take 16 kHz for 24.
        sound = soxr.resample(clip.samples, SAMPLE_RATE, self.rate)
        inputs = self.processor(text=[self.request], audio=[sound])
        return Prompt(inputs["input_ids"][0], inputs["input_values"])

    def _prompt_tokens(self, seconds: float) -> int:
        text = self.request.replace(self.processor.audio_duration_token, f"{seconds:.2f}")
        tokens = self.processor.tokenizer.encode(text, add_special_tokens=False)
        latents: int = math.ceil(seconds * self.latents_a_second)
        return len(tokens) - 1 + latents  # they replace the one placeholder

    def _reply(self, transcript: Transcript) -> list[int]:
        return [*self.vocabulary.encode(serialise(transcript)), self.end_of_turn]


def load(folder: Path, precision: str) -> VibeVoice:
    try:
        processor = VibeVoiceAsrProcessor.from_pretrained(folder)
    except OSError as error:
        raise InputError(f"Cannot load VibeVoice from {folder}: {error}") from None
    model = load_pretrained(VibeVoiceAsrForConditionalGeneration, folder, getattr(torch, precision))
    return VibeVoice(model, processor)


def write_random(folder: Path, shape: Mapping[str, int], seed: int) -> None:
    """A VibeVoice that spells in bytes. `shape` holds sizes of `Qwen2Config`."""
    if unknown := sorted(shape.keys() - Qwen2Config().to_dict().keys()):
        raise InputError(f"A random VibeVoice has no size {some_of(unknown)}. See Qwen2Config.")
    processor = tiny_processor()
    processor.save_pretrained(folder)
    model = tiny_model(processor, shape, seed)
    # The model's own `save_pretrained` would import DeepSpeed, which prints to standard output.
    model.config.save_pretrained(folder)
    save_file(model.state_dict(), folder / "model.safetensors")
