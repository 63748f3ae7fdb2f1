"""The loss on right answers, with each recording's questions packed behind one prefix."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor

from manyvoices.qa.attention import Packed
from manyvoices.qa.backbone import Backbone
from manyvoices.qa.chat import Exchange
from manyvoices.qa.packing import Tree, lay_out
from manyvoices.training.reply_loss import reply_loss


@dataclass(frozen=True)
class Pack:
    """One hearing of a recording, and the questions that share it."""

    sound: Tensor  # the spectrogram; or, if `encoded`, what the encoder makes of it
    encoded: bool
    samples: int
    turns: Sequence[Exchange]  # each with its right reply alone
    file: Path | None = None  # where to keep its encoding


@dataclass(frozen=True)
class Batch:
    packs: Sequence[Pack]

    def to(self, device: torch.device, **_: Any) -> Self:
        return replace(self, packs=[replace(p, sound=p.sound.to(device)) for p in self.packs])


def answer_loss(backbone: Backbone, batch: Batch) -> Tensor:
    """The mean over questions of the mean over each reply's tokens."""
    device, questions = backbone.device, sum(len(pack.turns) for pack in batch.packs)
    inputs, positions, groups, direct = [], [], [], []
    places: list[int] = []
    targets: list[int] = []
    weights: list[float] = []
    filled = 0
    with backbone.mixed_precision():
        for pack in batch.packs:
            encoded = pack.sound if pack.encoded else backbone.encode(pack.sound)
            prefix = backbone.prefix(encoded, pack.samples)
            row = lay_out([Tree(one.prompt + one.replies[0][:-1]) for one in pack.turns], device)
            inputs += [prefix, backbone.embed(row.tokens)]
            positions += [torch.arange(len(prefix), device=device), len(prefix) + row.depths]
            groups.append((len(prefix), row.blocks))
            added = backbone.direct(encoded, [turn.text for turn in pack.turns])
            for turn, start, own in zip(pack.turns, row.starts, added, strict=True):
                first, reply = filled + len(prefix) + start + len(turn.prompt) - 1, turn.replies[0]
                direct.append(own.expand(len(reply), -1))
                places += range(first, first + len(reply))
                targets += reply
                weights += [1 / (len(reply) * questions)] * len(reply)
            filled += len(prefix) + len(row.tokens)
        states = backbone.states(torch.cat(inputs), torch.cat(positions), Packed(groups))
        wanted = (torch.tensor(values, device=device) for values in (targets, weights))
        return reply_loss(states[places] + torch.cat(direct), backbone.head, *wanted)
