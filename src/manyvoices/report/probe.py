"""Measures a model's fusions on a fixed sample of a dataset's sound and lips."""

from collections.abc import Sequence
from contextlib import ExitStack
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn

from manyvoices.avasr.augment import centre_crop
from manyvoices.avasr.features import log_mel
from manyvoices.avasr.fusion import Fusion, Gate
from manyvoices.avasr.model import FRAMES_PER_STEP, AVParakeet, Inputs
from manyvoices.avasr.stretches import Stretch, stretches
from manyvoices.core.clock import FRAME_RATE
from manyvoices.core.types import Recording
from manyvoices.corpora.dataset import Dataset
from manyvoices.report.gates import Depth, Gates

WINDOWS = 32
WINDOW_FRAMES = 20 * FRAME_RATE
DECIMALS = 6

Window = tuple[Recording, Stretch]


def sample(recordings: Sequence[Recording]) -> list[Window]:
    """The middle of each speaker's scored span, for speakers spread evenly over the dataset."""
    whole = [(one, stretch) for one in recordings for stretch in stretches(one, "whole")]
    windows = []
    for index in np.unique(np.linspace(0, len(whole) - 1, WINDOWS).round().astype(int)):
        recording, stretch = whole[index]
        first = max((stretch.first + stretch.stop - WINDOW_FRAMES) // 2, stretch.first)
        stop = min(first + WINDOW_FRAMES, stretch.stop)
        windows.append((recording, Stretch(stretch.speaker, first, stop)))
    return windows


@torch.inference_mode()
def measure(model: AVParakeet, dataset: Dataset) -> Gates | None:
    """None for a model that has one sense only, and so nothing to weigh."""
    config = model.config
    if not (config.fusion and config.visual and {"audio", "video"} <= set(config.senses)):
        return None
    fusions = cast(list[Fusion], list(model.fusions))
    shares: dict[nn.Module, list[Tensor]] = {fusion.combine: [] for fusion in fusions}

    def note(combine: nn.Module, arguments: tuple[Tensor, ...], fused: Tensor) -> None:
        shares[combine].append(_lips_share(combine, arguments, fused)[0].cpu())

    windows, device = sample(dataset.recordings), fusions[0].state_logits.device
    with ExitStack() as hooks:
        for combine in shares:
            hooks.enter_context(combine.register_forward_hook(note))
        for recording, stretch in windows:
            first, stop = stretch.first, stretch.stop
            heard = log_mel(dataset.media.audio(recording, first, stop), model.mel_bins)
            mouth = dataset.media.mouth(stretch.speaker, first, stop)
            seen = centre_crop(mouth, config.visual.crop_size)
            batch = (torch.from_numpy(sense)[None] for sense in (heard, seen))
            model(Inputs(torch.tensor([stop - first]), *batch).to(device))

    talking = torch.cat([_talking(*window) for window in windows])
    return Gates(
        variant=config.fusion.variant,
        first_depth=0 if config.fusion.after_subsampling else 1,
        windows=len(windows),
        seconds=sum(stretch.stop - stretch.first for _, stretch in windows) / FRAME_RATE,
        depths=[_depth(fusion, torch.cat(shares[fusion.combine]), talking) for fusion in fusions],
    )


def _lips_share(combine: nn.Module, arguments: tuple[Tensor, ...], fused: Tensor) -> Tensor:
    """(batch, steps)."""
    audio, _, both = arguments
    if isinstance(combine, Gate):
        return torch.sigmoid(-combine.net(both)).mean(-1)
    return cast(Tensor, (fused - audio).norm(dim=-1) / fused.norm(dim=-1).clamp(min=1e-12))


def _talking(recording: Recording, stretch: Stretch) -> Tensor:
    seconds = (torch.arange(stretch.first, stretch.stop, FRAMES_PER_STEP) + 1) / FRAME_RATE
    talking = torch.zeros(len(seconds), dtype=torch.bool)
    for cue in recording.said_by(stretch.speaker.name):
        talking |= (cue.start <= seconds) & (seconds < cue.end)
    return talking


def _depth(fusion: Fusion, shares: Tensor, talking: Tensor) -> Depth:
    def rounded(value: Tensor) -> float:
        return round(float(value), DECIMALS)

    def mean(values: Tensor) -> float | None:
        return rounded(values.mean()) if len(values) else None

    gate = fusion.combine if isinstance(fusion.combine, Gate) else None
    return Depth(
        mean=rounded(shares.mean()),
        low=rounded(shares.quantile(0.1)),
        high=rounded(shares.quantile(0.9)),
        talking=mean(shares[talking]),
        silent=mean(shares[~talking]),
        from_bias=mean(torch.sigmoid(-gate.net[-1].get_parameter("bias"))) if gate else None,
        layer_weights=[rounded(weight) for weight in fusion.state_logits.softmax(-1)],
    )
