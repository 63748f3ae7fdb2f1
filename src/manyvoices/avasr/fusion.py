"""How the lips steer the audio encoder (BUT's CHiME-9 system, arXiv 2604.27436)."""

import math

import torch
from torch import Tensor, nn

from manyvoices.avasr.config import FusionConfig


class Gate(nn.Module):
    """g * audio + (1 - g) * video. The paper's g is one linear map; the released code's has two."""

    def __init__(self, width: int, config: FusionConfig) -> None:
        super().__init__()
        if config.variant == "gate":
            last = nn.Linear(2 * width, width)
            self.net = nn.Sequential(last)
        else:
            last = nn.Linear(width // 2, width)
            self.net = nn.Sequential(nn.Linear(2 * width, width // 2), nn.SiLU(), last)
        share = config.initial_audio_share
        nn.init.zeros_(last.weight)
        nn.init.constant_(last.bias, math.log(share / (1 - share)))

    def forward(self, audio: Tensor, video: Tensor, both: Tensor) -> Tensor:
        # In float32, since bfloat16 has too few steps between 0.99 and 1.
        return torch.lerp(video.float(), audio.float(), self.net(both).float().sigmoid())


class Film(nn.Module):
    """(1 + gamma) * audio + beta, which starts as the identity."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.net = nn.Sequential(nn.Linear(2 * width, width), nn.SiLU(), nn.Linear(width, width))
        self.gamma, self.beta = nn.Linear(width, width), nn.Linear(width, width)
        for parameter in (*self.gamma.parameters(), *self.beta.parameters()):
            nn.init.zeros_(parameter)

    def forward(self, audio: Tensor, video: Tensor, both: Tensor) -> Tensor:
        condition = self.net(both)
        fused: Tensor = audio + self.gamma(condition) * audio + self.beta(condition)
        return fused


class Fusion(nn.Module):
    """One encoder layer's view of the lips."""

    def __init__(self, width: int, visual_width: int, states: int, config: FusionConfig) -> None:
        super().__init__()
        self.state_logits = nn.Parameter(torch.ones(states))
        self.downsample = nn.Conv1d(visual_width, width, 5, stride=2, padding=2)
        self.project: nn.Module = nn.Identity()
        if config.variant != "gate":
            self.project = nn.Sequential(nn.Linear(width, width), nn.LayerNorm(width))
        self.feed_forward = nn.Sequential(
            nn.Linear(width, 2 * width),
            nn.LayerNorm(2 * width),
            nn.SiLU(),
            nn.Dropout(config.dropout),
            nn.Linear(2 * width, width),
        )
        self.audio_norm = nn.LayerNorm(width)
        self.combine = Film(width) if config.variant == "film" else Gate(width, config)

    def forward(self, audio: Tensor, lips: Tensor) -> Tensor:
        """`audio` is (batch, time, width); `lips` is its blend, at twice the frame rate."""
        video = self.feed_forward(self.project(self.downsample(lips.mT).mT))
        fused: Tensor = self.combine(audio, video, torch.cat([self.audio_norm(audio), video], -1))
        return fused


def blend(fusions: nn.ModuleList, states: Tensor) -> Tensor:
    """Each fusion's convex sum of `states`, in one product: (fusions, batch, time, width)."""
    weights = torch.stack([fusion.get_parameter("state_logits") for fusion in fusions]).softmax(-1)
    return (weights.to(states.dtype) @ states.flatten(1)).view(-1, *states.shape[1:])
