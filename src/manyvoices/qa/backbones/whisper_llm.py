"""Whisper's encoder, a new aligner and a chat model of Llama's kind: small enough for a laptop.

In the few steps that a laptop affords, a short decoder does not learn to attend to the audio. So
the aligner also has a direct path to the decoder's last state.
"""

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, layer_norm
from transformers import (
    AutoModelForCausalLM,
    AutoTokenizer,
    WhisperFeatureExtractor,
    WhisperModel,
)

from manyvoices.core.clock import SAMPLE_RATE
from manyvoices.core.errors import InputError
from manyvoices.qa.backbone import Backbone, Samples
from manyvoices.qa.chat import WORDS, Template
from manyvoices.qa.citations import citations
from manyvoices.qa.model_params import BackboneParams
from manyvoices.qa.sources import checkpoint_folder, folder_of_type
from manyvoices.training.pretrained import load_pretrained

AUDIO = "\0audio\0"  # stands for the sound while the template is rendered
POOLED = 20  # of the encoder's frames make one position
POSITION_SAMPLES = POOLED * 320  # 2.5 positions a second
WINDOW_FRAMES = 1000  # 10 s of spectrogram: without Whisper's padding to 30 s, and half the work
MARGIN_SECONDS = 0.2  # on each side of a cited time

CALIBRATING_RECORDINGS = 40
DAMPING = 0.3  # of the mean variance: directions with much less are not blown up by whitening
# A mean over many frames is small, and a mean over a whole recording is easily learnt by heart.
WHOLE_GAIN, CITED_GAIN, DROPOUT = 3, 2, 0.25
PREFIX_RANK, WHOLE_RANK, CITED_RANK, BRIDGE_RANK = 16, 16, 48, 64
HEAD_WIDTH = 192


def _from_zero(inputs: int, rank: int, outputs: int) -> nn.Sequential:
    last = nn.Linear(rank, outputs)
    for weight in last.parameters():
        nn.init.zeros_(weight)
    return nn.Sequential(nn.Linear(inputs, rank, bias=False), last)


class Aligner(nn.Module):
    def __init__(self, heard: int, width: int, head_width: int) -> None:
        super().__init__()
        # Set by `calibrate`. They are parameters so that they are stored with what learnt.
        self.centre = nn.Parameter(torch.zeros(heard))
        self.whitening = nn.Parameter(torch.eye(heard))
        self.prefix = _from_zero(heard, PREFIX_RANK, width)
        self.whole = _from_zero(heard, WHOLE_RANK, head_width)
        self.cited = _from_zero(heard, CITED_RANK, head_width)
        self.dropout = nn.Dropout(DROPOUT)

    @torch.no_grad()
    def calibrate(self, frames: Tensor) -> None:
        variances, axes = torch.linalg.eigh(frames.T.cov())
        damped = variances + DAMPING * variances.mean()
        self.centre.copy_(frames.mean(0))
        self.whitening.copy_(axes / (damped * (variances / damped).mean()).sqrt())

    def whitened(self, encoded: Tensor) -> Tensor:
        return (encoded - self.centre.detach()) @ self.whitening.detach()

    def forward(self, encoded: Tensor) -> Tensor:
        aligned: Tensor = self.prefix(self.whitened(encoded))
        return aligned

    def direct(self, encoded: Tensor, cited: Tensor) -> Tensor:
        """From the mean of all frames, and of those that `cited` marks for each question."""
        frames = self.whitened(encoded)
        whole = WHOLE_GAIN * frames.mean(0).expand(len(cited), -1)
        there = CITED_GAIN * (cited / cited.sum(1, keepdim=True).clamp(min=1)) @ frames
        direct: Tensor = self.whole(self.dropout(whole)) + self.cited(self.dropout(there))
        return direct


class WhisperLlm(Backbone):
    lora_targets = (r"model\.model\.layers\.\d+\.(self_attn|mlp)\.\w+_proj",)

    def __init__(
        self, params: BackboneParams, model: Any, tokenizer: Any, encoder: Any, extractor: Any
    ) -> None:
        chat = [
            {"role": "system", "content": "Listen."},
            {"role": "user", "content": AUDIO + WORDS},
        ]
        rendered = tokenizer.apply_chat_template(chat, add_generation_prompt=True, tokenize=False)
        super().__init__(params, model, Template.of(tokenizer, rendered, AUDIO))
        self.encoder, self.extractor, width = encoder, extractor, model.config.hidden_size
        self.learning: list[nn.Module] = []
        if params.layers:
            self._shorten(params.layers, width)
        self.aligner = Aligner(encoder.config.d_model, width, self.head.in_features)
        self.learning.append(self.aligner)

    def _shorten(self, layers: int, width: int) -> None:
        """An early layer's state means nothing to the head, so a new map takes the rest's place.

        The head would then be most of the work. That map has a low rank, so a slice of it serves.
        """
        self.decoder.layers = self.decoder.layers[:layers]
        norm = nn.RMSNorm(width, 1e-6, elementwise_affine=False)
        self.decoder.norm = nn.Sequential(norm, _from_zero(width, BRIDGE_RANK, HEAD_WIDTH))
        self.learning.append(self.decoder.norm)
        self.head.weight = nn.Parameter(self.head.weight[:, :HEAD_WIDTH] * (width / HEAD_WIDTH))
        self.head.in_features = HEAD_WIDTH

    def audio_positions(self, samples: int) -> int:
        return -(-samples // POSITION_SAMPLES)

    def spectrogram(self, samples: Samples) -> Tensor:
        extracted = self.extractor(
            samples,
            sampling_rate=SAMPLE_RATE,
            truncation=False,
            max_length=self.audio_positions(len(samples)) * POSITION_SAMPLES,
            return_tensors="pt",
        )
        spectrogram: Tensor = extracted["input_features"][0]
        return spectrogram

    def encode(self, spectrogram: Tensor) -> Tensor:
        pooled = torch.cat([self._window(one) for one in spectrogram.split(WINDOW_FRAMES, 1)])
        return layer_norm(pooled, pooled.shape[1:])

    def _window(self, spectrogram: Tensor) -> Tensor:
        """The encoder's own forward pass refuses any length but 30 s."""
        encoder = self.encoder
        states = gelu(encoder.conv2(gelu(encoder.conv1(spectrogram[None])))).mT
        states = states + encoder.embed_positions.weight[: states.shape[1]]
        for layer in encoder.layers:
            states = layer(states, None)
        pooled: Tensor = encoder.layer_norm(states)[0].float().unflatten(0, (-1, POOLED)).mean(1)
        return pooled

    def align(self, encoded: Tensor) -> Tensor:
        aligned: Tensor = self.aligner(encoded)
        return aligned

    def calibrate(self, encodings: Iterable[Tensor]) -> None:
        self.aligner.calibrate(torch.cat(list(islice(encodings, CALIBRATING_RECORDINGS))))

    def direct(self, encoded: Tensor, texts: Sequence[str]) -> Tensor:
        edges = torch.arange(len(encoded) + 1) * POSITION_SAMPLES / SAMPLE_RATE
        cited = torch.zeros(len(texts), len(encoded))
        for marks, text in zip(cited, texts, strict=True):
            for one in (one for one in citations(text) if one.kind == "time"):
                times = [_seconds(time) for time in one.content]
                start, end = min(times) - MARGIN_SECONDS, max(times) + MARGIN_SECONDS
                marks[(edges[1:] > start) & (edges[:-1] < end)] = 1
        return self.aligner.direct(encoded, cited.to(encoded.device))

    def parts(self) -> dict[str, Sequence[nn.Module]]:
        return {"encoder": [self.encoder], "aligner": self.learning}


def _seconds(time: str) -> float:
    """From `75.5` or `1:15.5`."""
    seconds = 0.0
    for part in time.split(":"):
        seconds = 60 * seconds + float(part)
    return seconds


def load(params: BackboneParams, dtype: torch.dtype) -> Backbone:
    if params.source is None or params.encoder is None:
        raise InputError("A whisper_llm backbone needs a chat model as source, and an encoder.")
    text, sound = checkpoint_folder(params.source), folder_of_type(params.encoder, "whisper")
    return WhisperLlm(
        params,
        load_pretrained(AutoModelForCausalLM, text, dtype),
        AutoTokenizer.from_pretrained(text),
        load_pretrained(WhisperModel, sound, dtype).encoder,
        WhisperFeatureExtractor.from_pretrained(sound),
    )
