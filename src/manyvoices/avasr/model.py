"""The recogniser's network: transformers' Parakeet-TDT, with a fusion at each encoder layer."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import ParakeetForTDT, ParakeetTDTConfig

from manyvoices.avasr.config import FusionConfig, ModelConfig, Sense
from manyvoices.avasr.fusion import Fusion, blend
from manyvoices.avasr.masks import attention_mask, valid_frames
from manyvoices.avasr.visual import VisualEncoder

FEATURES_PER_FRAME = 4  # 100 mel frames a second, against 25 video frames
FRAMES_PER_STEP = 2  # video frames in one encoder step of 80 ms


@dataclass
class Inputs:
    """A padded batch. A sense that the model does without may be None."""

    lengths: Tensor  # (batch,) in video frames
    features: Tensor | None  # (batch, 4 * frames, mel bins)
    frames: Tensor | None  # (batch, frames, crop, crop) bytes
    seen: Tensor | None = None  # the visual encoder's states for `frames`, if already known

    def to(self, device: torch.device) -> "Inputs":
        return replace(
            self, **{name: x.to(device) for name, x in vars(self).items() if x is not None}
        )


class AVParakeet(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.config = config
        self.layout = ParakeetTDTConfig(**config.parakeet)
        self.parakeet = ParakeetForTDT(self.layout)
        self.width: int = self.parakeet.encoder.config.hidden_size
        self.mel_bins: int = self.parakeet.encoder.config.num_mel_bins
        self.ctc_head = nn.Linear(self.width, self.layout.vocab_size) if config.ctc_head else None
        self.visual = VisualEncoder(config.visual) if config.visual else None
        self.fusions = nn.ModuleList()
        if config.visual and config.fusion:
            count = len(self.parakeet.encoder.layers) + config.fusion.after_subsampling
            shape = (self.width, config.visual.width, config.visual.layers + 1)
            self.fusions.extend(Fusion(*shape, config.fusion) for _ in range(count))

    def reset_backbone(self) -> None:
        """Torch's own initialisation, which follows each layer's width. The fixed deviation that
        transformers uses leaves a narrow model almost deaf."""
        for module in self.parakeet.modules():
            if reset := getattr(module, "reset_parameters", None):
                reset()

    def parts(self) -> dict[str, list[nn.Module]]:
        """What a schedule can give a learning rate. Parts that it leaves out are frozen."""
        parakeet = self.parakeet
        heads = [self.ctc_head] if self.ctc_head else []
        return {
            "fusion": [self.fusions],
            "encoder": [parakeet.encoder],
            "decoder": [parakeet.encoder_projector, parakeet.decoder, parakeet.joint, *heads],
            "visual": [self.visual] if self.visual else [],
        }

    def forward(self, inputs: Inputs) -> tuple[Tensor, Tensor]:
        """Encoder states (batch, steps, width), and the number of valid steps in each row."""
        encoder, fusion = self.parakeet.encoder, self.config.fusion
        frames = int(inputs.lengths.max())
        lengths = (inputs.lengths + FRAMES_PER_STEP - 1) // FRAMES_PER_STEP
        valid = valid_frames(lengths, int(lengths.max()))
        fusions = self._fusions_with_lips(inputs, frames)

        def fuse(state: Tensor) -> Tensor:
            module, lips = next(fusions)
            fused: Tensor = module(state, lips)
            return fused

        if "audio" in self.config.senses:
            heard = valid_frames(inputs.lengths * FEATURES_PER_FRAME, frames * FEATURES_PER_FRAME)
            state = encoder.subsampling(inputs.features, heard)
        else:
            state = torch.zeros(*valid.shape, self.width, device=valid.device)
        if fusion and fusion.after_subsampling:
            state = fuse(state)
        state = functional.dropout(state * encoder.input_scale, encoder.dropout, encoder.training)
        positions = encoder.encode_positions(state)
        mask = attention_mask(valid, self.config.attention_reach)
        for layer in encoder.layers:
            if fusion and fusion.position == "input":
                state = fuse(state)
            state = layer(state, attention_mask=mask, position_embeddings=positions)
            if fusion and fusion.position == "output":
                state = fuse(state)
        return state, lengths

    def _fusions_with_lips(self, inputs: Inputs, frames: int) -> Iterator[tuple[nn.Module, Tensor]]:
        if self.visual is None:
            return iter(())
        if "video" in self.config.senses:
            states = inputs.seen
            if states is None:
                states = self.visual(inputs.frames, inputs.lengths)
            valid = valid_frames(inputs.lengths, frames)[:, :, None]
            return zip(self.fusions, blend(self.fusions, states) * valid, strict=True)
        shape = (len(inputs.lengths), frames, self.visual.config.width)
        blank = torch.zeros(shape, device=inputs.lengths.device)
        return ((fusion, blank) for fusion in self.fusions)


def join(
    backbone: AVParakeet, visual: VisualEncoder, fusion: FusionConfig, senses: tuple[Sense, ...]
) -> AVParakeet:
    """A model that shares `backbone`'s and `visual`'s modules, with new fusions between them."""
    model = AVParakeet(replace(backbone.config, visual=visual.config, fusion=fusion, senses=senses))
    model.parakeet, model.ctc_head, model.visual = backbone.parakeet, backbone.ctc_head, visual
    return model


class LipReader(nn.Module):
    """The visual encoder with a CTC head, which is how it learns before it is fused."""

    def __init__(self, visual: VisualEncoder, tokens: int) -> None:
        super().__init__()
        self.visual = visual
        self.ctc_head = nn.Linear(visual.config.width, tokens + 1)

    def parts(self) -> dict[str, list[nn.Module]]:
        resnet = self.visual.resnet
        rest = [child for child in self.visual.children() if child is not resnet]
        return {"resnet": [resnet], "transformer": rest, "head": [self.ctc_head]}

    def forward(self, inputs: Inputs) -> Tensor:
        logits: Tensor = self.ctc_head(self.visual(inputs.frames, inputs.lengths)[-1])
        return logits
