"""Whisper's decoder, one token at a time for a batch of windows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from manyvoices.longform.backbone import Clip, Reply
from manyvoices.longform.whisper_tokens import Draft, Vocabulary

# Whisper's authors' test: a window holds no speech if the model says so and doubts its own words.
NO_SPEECH_PROBABILITY = 0.6
DOUBTFUL_LOG_PROBABILITY = -1.0


class Stepper:
    """The decoder with caches that are allocated once, and from which finished rows leave."""

    def __init__(self, model: Any, features: Tensor) -> None:
        self.decoder, self.head = model.model.decoder, model.proj_out
        self.heads, config = model.config.decoder_attention_heads, model.config
        self.rows, self.position = len(features), 0

        layers, width = config.decoder_layers, config.d_model // self.heads
        rows, heard, written = (
            (self.rows, self.heads),
            config.max_source_positions,
            config.max_target_positions,
        )
        # Reading the window's keys is much of a step, and is quickest along their positions.
        self.heard_keys = features.new_empty(layers, *rows, width, heard).mT
        self.heard_values = features.new_empty(layers, *rows, heard, width)
        self.written = features.new_empty(layers, 2, *rows, written, width)  # keys, then values
        for row, window in enumerate(features):
            states = model.model.encoder(window[None]).last_hidden_state
            for depth, layer in enumerate(self.decoder.layers):
                self.heard_keys[depth, row] = self._by_head(layer.encoder_attn.k_proj(states))[0]
                self.heard_values[depth, row] = self._by_head(layer.encoder_attn.v_proj(states))[0]

    def step(self, tokens: Sequence[int]) -> Tensor:
        """(rows, vocabulary) logits for what follows each row's newest token."""
        rows, at, decoder = self.rows, self.position, self.decoder
        newest = torch.tensor(tokens, device=self.written.device)[:, None]
        x = decoder.embed_tokens(newest) + decoder.embed_positions.weight[at]
        caches = self.written, self.heard_keys, self.heard_values
        for layer, written, keys, values in zip(decoder.layers, *caches, strict=True):
            own, normed = layer.self_attn, layer.self_attn_layer_norm(x)
            written[0, :rows, :, at : at + 1] = self._by_head(own.k_proj(normed))
            written[1, :rows, :, at : at + 1] = self._by_head(own.v_proj(normed))
            x = x + self._attend(own, normed, *written[:, :rows, :, : at + 1])
            normed = layer.encoder_attn_layer_norm(x)
            x = x + self._attend(layer.encoder_attn, normed, keys[:rows], values[:rows])
            x = x + layer.fc2(layer.activation_fn(layer.fc1(layer.final_layer_norm(x))))
        self.position += 1
        # For a few rows on a CPU, this order of factors is up to three times as quick.
        logits: Tensor = self.head.weight @ decoder.layer_norm(x[:, 0]).T
        return logits.T.float().contiguous()

    def drop(self, row: int) -> None:
        """The last row takes its place."""
        self.rows -= 1
        if row != self.rows:
            for heard in (self.heard_keys, self.heard_values):
                heard[:, row] = heard[:, self.rows]
            self.written[:, :, row] = self.written[:, :, self.rows]

    def _by_head(self, x: Tensor) -> Tensor:
        return x.view(*x.shape[:2], self.heads, -1).transpose(1, 2)

    def _attend(self, attention: Any, x: Tensor, keys: Tensor, values: Tensor) -> Tensor:
        query = self._by_head(attention.q_proj(x) * attention.scaling)
        mixed = (query @ keys.mT).softmax(-1) @ values
        out: Tensor = attention.out_proj(mixed.transpose(1, 2).flatten(2))
        return out


@dataclass
class Row:
    draft: Draft
    language: str
    no_speech: float
    noise: torch.Generator
    newest: int = 0
    log_probability: float = 0
    length: int = 0

    def reply(self) -> Reply:
        doubtful = self.log_probability < DOUBTFUL_LOG_PROBABILITY * self.length
        if self.no_speech > NO_SPEECH_PROBABILITY and doubtful:
            return Reply((), finished=True)
        return self.draft.reply(self.language)


def search(
    stepper: Stepper, vocabulary: Vocabulary, clips: Sequence[Clip], temperature: float, seed: int
) -> list[Reply]:
    logits = stepper.step([vocabulary.start] * len(clips))
    rows = [
        Row(
            Draft(vocabulary, clip.seconds),
            clip.language or _detect(first, vocabulary),
            float(first.softmax(0)[vocabulary.no_speech]),
            torch.Generator().manual_seed(seed),
        )
        for clip, first in zip(clips, logits, strict=True)
    ]
    for tokens in list(zip(*(vocabulary.prompt(row.language) for row in rows), strict=True))[1:]:
        logits = stepper.step(tokens)

    marks = torch.tensor(vocabulary.marks, dtype=torch.long, device=logits.device)
    active = list(rows)
    while True:
        _write_next(active, logits.index_fill_(1, marks, -torch.inf), vocabulary, temperature)
        for index in reversed(range(len(active))):
            if active[index].draft.ended or active[index].draft.looped:
                stepper.drop(index)
                active[index] = active[-1]
                active.pop()
        if not active or stepper.position == stepper.written.shape[-2]:
            return [row.reply() for row in rows]
        logits = stepper.step([row.newest for row in active])


def _detect(logits: Tensor, vocabulary: Vocabulary) -> str:
    if not vocabulary.languages:
        return "en"
    return list(vocabulary.languages)[int(logits[list(vocabulary.languages.values())].argmax())]


def _write_next(
    rows: list[Row], logits: Tensor, vocabulary: Vocabulary, temperature: float
) -> None:
    end, zero = vocabulary.end, vocabulary.zero
    logits[:, end + 1 : zero] = -torch.inf
    for row, own in zip(rows, logits, strict=True):
        ticks = row.draft.ticks
        own[zero : zero + ticks.start] = own[zero + ticks.stop :] = -torch.inf
        if not row.draft.takes_text:
            own[:end] = -torch.inf
    # A time's probability is spread over its neighbours, so they are weighed together.
    timed = logits[:, zero:].logsumexp(1) > logits[:, :zero].amax(1)
    logits[:, :zero].masked_fill_(timed[:, None], -torch.inf)

    log_p = scores = logits.log_softmax(1)
    if temperature:  # Gumbel noise from each row's own generator, so that rows are independent
        waits = [torch.empty(logits.shape[1]).exponential_(generator=row.noise) for row in rows]
        scores = log_p / temperature - torch.stack(waits).log().to(logits.device)
    chosen = scores.max(1, keepdim=True).indices
    gains = log_p.gather(1, chosen)[:, 0].tolist()
    for row, token, gain in zip(rows, chosen[:, 0].tolist(), gains, strict=True):
        row.draft.add(token)
        row.newest = token
        row.log_probability += gain
        row.length += 1
