"""Whisper of any size. It gives words and times; the transcriber tells the voices apart."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import torch
from safetensors.torch import save_file
from tokenizers import Tokenizer, decoders, models, pre_tokenizers
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import (
    GenerationConfig,
    WhisperConfig,
    WhisperFeatureExtractor,
    WhisperForConditionalGeneration,
)

from manyvoices.core.clock import SAMPLE_RATE
from manyvoices.core.types import Transcript
from manyvoices.longform.backbone import Clip, Reply
from manyvoices.longform.whisper_search import Stepper, search
from manyvoices.longform.whisper_tokens import LAST_TICK, WINDOW_SECONDS, Vocabulary
from manyvoices.training.lora import without_lora
from manyvoices.training.pretrained import load_pretrained
from manyvoices.training.reply_loss import reply_loss


class Batch(NamedTuple):
    features: Tensor  # (clips, mels, frames)
    tokens: Tensor  # (clips, positions): prompt, reply and padding
    weights: Tensor  # the same shape; 0 outside the reply

    def scored(self) -> tuple[Tensor, Tensor]:
        """The replies' tokens and their weights, in one row."""
        chosen = self.weights > 0
        return self.tokens[chosen], self.weights[chosen]


class Whisper:
    window_seconds: float = WINDOW_SECONDS
    names_speakers = False
    lora_targets: Sequence[str] = (r"model\.decoder\..*\.(q_proj|v_proj|out_proj|fc1|fc2)",)

    def __init__(self, model: Any, vocabulary: Vocabulary) -> None:
        self.model, self.vocabulary = model, vocabulary
        self.extractor = WhisperFeatureExtractor(model.config.num_mel_bins)
        self.context_tokens: int = model.config.max_target_positions

    def frozen(self) -> Mapping[str, Sequence[nn.Module]]:
        return {"encoder": [self.model.model.encoder]}

    def tokens_of(self, seconds: float, transcript: Transcript) -> int:
        return len(self.vocabulary.prompt("en")) + len(self.vocabulary.reply(transcript, seconds))

    def collate(self, clips: Sequence[Clip]) -> Batch:
        tokens, weights = [], []
        for clip in clips:
            prompt = self.vocabulary.prompt(clip.language or "en")
            reply = self.vocabulary.reply(clip.transcript, clip.seconds)
            tokens.append(torch.tensor(prompt + reply))
            share = 1 / len(reply) / len(clips)
            weights.append(torch.tensor([0.0] * len(prompt) + [share] * len(reply)))
        return Batch(self._features(clips), pad_sequence(tokens, True), pad_sequence(weights, True))

    def loss(self, batch: Batch) -> Tensor:
        hidden = self._hidden(batch, self._heard(batch))
        return reply_loss(hidden, self.model.proj_out, *batch.scored())

    def held_loss(self, batch: Batch, hold: float) -> Tensor:
        """`loss` with each text token's target moved, by the share `hold`, to the untuned model's
        own choice among text tokens. Times, and whether text comes next, are learnt in full."""
        heard, head, end = self._heard(batch), self.model.proj_out, self.vocabulary.end
        targets, weights = batch.scored()
        with torch.no_grad(), without_lora(self.model):
            untuned = head(self._hidden(batch, heard))[:, :end].softmax(1)
        log_p = head(self._hidden(batch, heard)).float().log_softmax(1)
        own, held = log_p.gather(1, targets[:, None])[:, 0], (untuned * log_p[:, :end]).sum(1)
        loss: Tensor = -(weights * own.lerp(held, hold * (targets < end).float())).sum()
        return loss

    def _heard(self, batch: Batch) -> Any:
        return self.model.model.encoder(batch.features.to(self.model.dtype)).last_hidden_state

    def _hidden(self, batch: Batch, heard: Tensor) -> Tensor:
        """The states from which the scored tokens are foretold."""
        hidden: Tensor = self.model.model.decoder(
            batch.tokens[:, :-1], encoder_hidden_states=heard, use_cache=False
        ).last_hidden_state
        return hidden[batch.weights[:, 1:] > 0]

    @torch.inference_mode()
    def decode(self, clips: Sequence[Clip], temperature: float = 0, seed: int = 0) -> list[Reply]:
        features = self._features(clips).to(self.model.device, self.model.dtype)
        return search(Stepper(self.model, features), self.vocabulary, clips, temperature, seed)

    def _features(self, clips: Sequence[Clip]) -> Tensor:
        if (longest := max(clip.seconds for clip in clips)) > WINDOW_SECONDS:
            raise ValueError(f"Whisper would hear only {WINDOW_SECONDS} s of {longest} s.")
        sounds = [clip.samples for clip in clips]
        found = self.extractor(sounds, sampling_rate=SAMPLE_RATE, return_tensors="pt")
        features: Tensor = found.input_features
        return features


def load(folder: Path, precision: str) -> Whisper:
    vocabulary = Vocabulary.read(folder)
    model = load_pretrained(WhisperForConditionalGeneration, folder, getattr(torch, precision))
    return Whisper(model, vocabulary)


def write_random(folder: Path, shape: Mapping[str, Any], seed: int) -> None:
    """A Whisper that spells in bytes. `shape` holds sizes of `WhisperConfig`."""
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    text = Tokenizer(models.BPE({symbol: index for index, symbol in enumerate(alphabet)}, []))
    text.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    text.decoder = decoders.ByteLevel()
    text.save(str(folder / "tokenizer.json"))

    end, start, english, french, transcribe, _, untimed, zero = range(256, 264)
    ends: dict[str, Any] = dict.fromkeys(("bos_token_id", "eos_token_id", "pad_token_id"), end)
    ends |= {"decoder_start_token_id": start, "begin_suppress_tokens": None}
    with torch.random.fork_rng(()):
        torch.manual_seed(seed)
        config = WhisperConfig(vocab_size=zero + LAST_TICK + 1, **ends, **shape)
        model = WhisperForConditionalGeneration(config)
    GenerationConfig(
        **ends,
        no_timestamps_token_id=untimed,
        lang_to_id={"<|en|>": english, "<|fr|>": french},
        task_to_id={"transcribe": transcribe},
    ).save_pretrained(folder)
    config.save_pretrained(folder)
    # The head is tied to the embeddings, so the rest is all there is.
    save_file(model.model.state_dict(prefix="model."), folder / "model.safetensors")
