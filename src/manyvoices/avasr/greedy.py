"""Greedy TDT decoding of a batch."""

from dataclasses import dataclass, field

import torch
from torch import Tensor
from transformers import ParakeetForTDT

LOOKAHEAD = 16  # steps scored at once, since the predictor stands still between tokens


@dataclass(frozen=True)
class Token:
    id: int
    step: int
    duration: int


@dataclass
class _Row:
    length: int
    step: int = 0
    repeats: int = 0  # tokens emitted without moving on
    tokens: list[Token] = field(default_factory=list)

    def advance(self, symbols: list[int], jumps: list[int], blank: int, limit: int) -> int | None:
        """Skip the blanks in the scored steps; take and return the first token, if there is one."""
        first = self.step
        while self.step < min(self.length, first + len(symbols)):
            symbol, jump = symbols[self.step - first], jumps[self.step - first]
            if symbol == blank:
                self.step, self.repeats = self.step + max(jump, 1), 0
                continue
            self.tokens.append(Token(symbol, self.step, jump))
            self.repeats += 1
            if jump or self.repeats == limit:
                self.step, self.repeats = self.step + max(jump, 1), 0
            return symbol
        return None


@torch.inference_mode()
def greedy_decode(
    parakeet: ParakeetForTDT, encoded: Tensor, lengths: list[int]
) -> list[list[Token]]:
    """`encoded` is (batch, steps, joint width): encoder states after the joint's projection."""
    config, predictor, device = parakeet.config, parakeet.decoder, encoded.device
    blank, vocabulary = config.blank_token_id, config.vocab_size
    durations = torch.tensor(config.durations, device=device)
    lookahead = torch.arange(LOOKAHEAD, device=device)
    rows = [_Row(length) for length in lengths]
    memory = encoded.new_zeros(2, config.num_decoder_layers, len(rows), config.decoder_hidden_size)
    predicted = encoded.new_zeros(len(rows), 1, config.decoder_hidden_size)

    emitted = dict.fromkeys(range(len(rows)), blank)  # the blank also starts a sequence
    while active := [index for index, row in enumerate(rows) if row.step < row.length]:
        if emitted:
            moved, symbols = torch.tensor([list(emitted), list(emitted.values())], device=device)
            state = tuple(memory[:, :, moved].contiguous())
            output, state = predictor.lstm(predictor.embedding(symbols[:, None]), state)
            memory[:, :, moved] = torch.stack(state)
            predicted[moved] = predictor.decoder_projector(output)

        live, steps = torch.tensor([active, [rows[index].step for index in active]], device=device)
        window = (steps[:, None] + lookahead).clamp(max=encoded.shape[1] - 1)
        logits = parakeet.joint(predicted[live], encoded[live[:, None], window])
        best = logits[..., :vocabulary].argmax(-1), durations[logits[..., vocabulary:].argmax(-1)]
        emitted = {}
        for index, (ids, jumps) in zip(active, torch.stack(best, 1).tolist(), strict=True):
            symbol = rows[index].advance(ids, jumps, blank, config.max_symbols_per_step)
            if symbol is not None:
                emitted[index] = symbol
    return [row.tokens for row in rows]
