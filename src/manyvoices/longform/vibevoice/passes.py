"""VibeVoice's passes over one recording: reading the prompt, and the loss on the reply."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from manyvoices.training.reply_loss import reply_loss

HEADER, END_OF_TURN = "<|im_start|>assistant\n", "<|im_end|>"
# The speech encoders run without gradients, so adapters in them would never learn.
LORA_TARGETS = (r".*language_model.*\.(q|k|v|o|gate|up|down)_proj",)


class Prompt(NamedTuple):
    tokens: Tensor  # up to and including the assistant's header, with a placeholder a latent
    sound: Tensor  # (1, 1, samples) at 24 kHz, as the processor gives it


class Example(NamedTuple):
    prompt: Prompt
    reply: Tensor  # with the token that ends the turn


def embed(model: Any, prompt: Prompt) -> Tensor:
    """(positions, width). The acoustic latents get their noise in training only."""
    tokens, sound = prompt.tokens.to(model.device), prompt.sound.to(model.device, model.dtype)
    heard = model.get_audio_features(sound, sample=model.training).pooler_output
    embeddings: Tensor = model.get_input_embeddings()(tokens)
    places = tokens == model.config.audio_token_id
    return embeddings.index_put((places,), heard[0].to(embeddings.dtype))


def example_loss(model: Any, example: Example) -> Tensor:
    """The mean over the reply's tokens."""
    reply = example.reply
    embeddings = torch.cat([embed(model, example.prompt), model.get_input_embeddings()(reply)])
    states = model.model.language_model(inputs_embeds=embeddings[None], use_cache=False)
    weights = torch.full(reply.shape, 1 / len(reply), device=reply.device)
    before_each = states.last_hidden_state[0, -len(reply) - 1 : -1]
    return reply_loss(before_each, model.lm_head, reply, weights)
