"""The processor that a model runs on."""

import torch

from manyvoices.core.errors import InputError


def pick_device(wanted: str = "auto") -> torch.device:
    if wanted == "cuda" and not torch.cuda.is_available():
        raise InputError("The device is set to cuda, but torch finds no GPU. Use auto or cpu.")
    return torch.device("cuda" if wanted != "cpu" and torch.cuda.is_available() else "cpu")
