"""Voice embeddings, from the GE2E speaker encoder that Resemble AI ships as `resemblyzer`.

Only its weights are used: importing the package would bring in librosa and webrtcvad.
"""

from collections.abc import Sequence
from importlib import metadata
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from transformers.audio_utils import mel_filter_bank

from manyvoices.core.clock import SAMPLE_RATE

FFT, HOP, MELS, WIDTH, LAYERS = 400, 160, 40, 256, 3
PIECE_FRAMES = 160  # the length that it was trained on
LEVEL = 10 ** (-30 / 20)  # -30 dBFS, likewise


class VoiceEncoder(nn.Module):
    filters: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.lstm = nn.LSTM(MELS, WIDTH, LAYERS, batch_first=True)
        self.linear = nn.Linear(WIDTH, WIDTH)
        bank = mel_filter_bank(
            FFT // 2 + 1, MELS, 0, SAMPLE_RATE / 2, SAMPLE_RATE, "slaney", "slaney"
        )
        self.register_buffer("filters", torch.from_numpy(bank).float(), persistent=False)

    @classmethod
    def pretrained(cls) -> Self:
        file = metadata.distribution("resemblyzer").locate_file("resemblyzer/pretrained.pt")
        state = torch.load(str(file), "cpu", weights_only=True)["model_state"]
        encoder = cls()
        encoder.load_state_dict({name: state[name] for name in encoder.state_dict()})
        return encoder.eval()

    @torch.inference_mode()
    def embed(self, sounds: Sequence[NDArray[np.float32]]) -> NDArray[np.float32]:
        """(sounds, WIDTH), each of length 1: the mean over the pieces of a sound."""
        pieces = [self._pieces(sound) for sound in sounds]
        _, (states, _) = self.lstm(torch.cat(pieces))
        each = nn.functional.normalize(self.linear(states[-1]).relu())
        means = [own.mean(0) for own in each.split([len(own) for own in pieces])]
        return nn.functional.normalize(torch.stack(means)).cpu().numpy()

    def _pieces(self, sound: NDArray[np.float32]) -> Tensor:
        """(pieces, PIECE_FRAMES, MELS), spread evenly. A short sound is repeated to fill one."""
        samples = torch.tensor(np.resize(sound, max(len(sound), PIECE_FRAMES * HOP)))
        samples = samples.to(self.filters.device)
        samples *= LEVEL / samples.square().mean().sqrt().clamp(min=1e-8)
        window = torch.hann_window(FFT, device=samples.device)
        spectrum = torch.stft(
            samples, FFT, HOP, window=window, pad_mode="constant", return_complex=True
        )
        mels = spectrum.abs().square().T @ self.filters
        count = -(-(len(mels) - 1) // PIECE_FRAMES)
        firsts = np.linspace(0, len(mels) - PIECE_FRAMES, count).astype(int)
        return torch.stack([mels[first : first + PIECE_FRAMES] for first in firsts])
