"""What this track needs of a model that hears: an audio encoder, an aligner and a decoder."""

import importlib
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from manyvoices.core.clock import SAMPLE_RATE, to_samples
from manyvoices.core.errors import InputError, some_of
from manyvoices.qa import attention
from manyvoices.qa.chat import Template
from manyvoices.qa.model_params import BackboneParams
from manyvoices.training.device import has_fast_bfloat16

if TYPE_CHECKING:
    # They are imported by their kind. Naming them here puts them in the stages' code listings.
    from manyvoices.qa.backbones import qwen3_omni, qwen25_omni, whisper_llm  # noqa: F401

Samples = NDArray[np.float32]

MIN_SECONDS = 0.1


class Backbone(nn.Module, ABC):
    """`model` is a causal language model of transformers', which may hold the other parts too."""

    lora_targets: ClassVar[Sequence[str]]  # expressions for whole module names

    def __init__(self, params: BackboneParams, model: Any, template: Template) -> None:
        super().__init__()
        self.params, self.model, self.template = params, model, template
        self.dtype: torch.dtype = model.dtype  # of the frozen weights
        self.decoder.set_attn_implementation(attention.NAME)

    @abstractmethod
    def spectrogram(self, samples: Samples) -> Tensor:
        """Of all the sound. It runs in loader processes, so it uses no weights."""

    @abstractmethod
    def encode(self, spectrogram: Tensor) -> Tensor:
        """What the aligner takes, as (frames, width)."""

    @abstractmethod
    def align(self, encoded: Tensor) -> Tensor:
        """The decoder's input, as (positions, width)."""

    @abstractmethod
    def audio_positions(self, samples: int) -> int:
        """How many positions that many samples take, from the model's stated rate."""

    @abstractmethod
    def parts(self) -> dict[str, Sequence[nn.Module]]:
        """What can learn, by name: at least `encoder` and `aligner`."""

    @property
    def decoder(self) -> Any:
        return self.model.get_decoder()

    @property
    def head(self) -> nn.Linear:
        head: nn.Linear = self.model.lm_head
        return head

    @property
    def device(self) -> torch.device:
        return self.head.weight.device

    def mixed_precision(self) -> torch.autocast:
        """Lets float32 parts that learn work beside frozen bfloat16 ones."""
        return torch.autocast(self.device.type, torch.bfloat16, self.dtype == torch.bfloat16)

    def calibrate(self, encodings: Iterable[Tensor]) -> None:
        """Lets a new aligner see some of the training sound before its first step."""

    def direct(self, encoded: Tensor, texts: Sequence[str]) -> Tensor:
        """For each question's text, what is added to the states that predict its reply."""
        return torch.zeros(len(texts), 1, dtype=self.dtype, device=self.device)

    def checkpoint_gradients(self) -> None:
        self.model.activation_checkpointing_enable()
        self.model.disable_input_require_grads()  # or frozen parts would get a backward pass

    def heard(self, samples: int) -> int:
        """How many of that many samples reach the model: all, unless a cut was asked for."""
        cut = self.params.cut_seconds
        return samples if cut is None else min(samples, to_samples(cut))

    def require_room(self, recordings: Iterable[tuple[str, int, int]]) -> None:
        """Refuse what cannot be heard whole. Each is a name, its samples, and the most tokens that
        will follow them."""
        context = self.decoder.config.max_position_embeddings
        around = len(self.template.opening) + len(self.template.after_audio)
        short, long = [], []
        for name, samples, text in recordings:
            heard = self.heard(samples)
            if heard < to_samples(MIN_SECONDS):
                short.append(name)
            elif (needed := around + self.audio_positions(heard) + text) > context:
                long.append(f"{name} ({heard / SAMPLE_RATE:.0f} s, {needed} positions)")
        if short:
            raise InputError(f"{some_of(short)}: under {MIN_SECONDS} s of sound. Check the audio.")
        if long:
            raise InputError(
                f"The context of {self.params.kind} holds {context} positions of sound and "
                f"question, too few for {some_of(long)}. Split or exclude those, or set the "
                "backbone's cut_seconds to hear only their start."
            )

    def hear(self, samples: Samples) -> Tensor:
        with torch.autocast("cpu", enabled=False):
            spectrogram = self.spectrogram(samples)
        return self.encode(spectrogram.to(self.device))

    def embed(self, tokens: Tensor | Sequence[int]) -> Tensor:
        tokens = torch.as_tensor(tokens, dtype=torch.long, device=self.device)
        embedded: Tensor = self.decoder.embed_tokens(tokens)
        return embedded

    def prefix(self, encoded: Tensor, samples: int) -> Tensor:
        """The decoder's input up to the user's text, for `samples` of sound so encoded."""
        audio = self.align(encoded).to(self.dtype)
        if len(audio) != (expected := self.audio_positions(samples)):
            raise InputError(
                f"{self.params.source} made {len(audio)} positions of {samples / SAMPLE_RATE:.2f} "
                f"s of sound, and should make {expected}. Restore its feature extractor's settings."
            )
        opening, after = self.embed(self.template.opening), self.embed(self.template.after_audio)
        return torch.cat([opening, audio, after])

    def states(self, inputs: Tensor, positions: Tensor, route: attention.Route) -> Tensor:
        """The decoder's last states for one row of (tokens, width) inputs. Without pictures, the
        three axes of Qwen's positions are equal and count tokens, as any other model's do."""
        output = self.decoder(
            inputs_embeds=inputs[None], position_ids=positions[None], use_cache=False, route=route
        )
        states: Tensor = output.last_hidden_state[0]
        return states


def load_backbone(params: BackboneParams, device: torch.device) -> Backbone:
    """Frozen, in the precision that suits `device`, but not moved there yet. What has no released
    weights starts the same every time."""
    halved = params.dtype == "bfloat16" or (params.dtype == "auto" and has_fast_bfloat16(device))
    module = importlib.import_module(f"manyvoices.qa.backbones.{params.kind}")
    with torch.random.fork_rng([]):
        torch.default_generator.manual_seed(0)
        backbone: Backbone = module.load(params, torch.bfloat16 if halved else torch.float32)
    return backbone.requires_grad_(False).eval()
