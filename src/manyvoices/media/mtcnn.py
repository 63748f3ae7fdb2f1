"""MTCNN's three networks (Zhang et al., 2016), with the weights that the `mtcnn` package ships.

That package runs them on TensorFlow, which is too large to install beside torch for half a million
parameters, so it is never imported.
"""

import functools
import hashlib
import io
from importlib import metadata
from pathlib import Path

import joblib
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from manyvoices.core.errors import InputError

Floats = NDArray[np.float32]

# The files are pickles, which could run code, so only these very bytes are loaded.
SHA256 = {
    "pnet": "ea6b0c3e685ebee3165326ad6484acc95f2ef78f1c94fbf40a55704fa989f7b5",
    "rnet": "cb00e6460f3c98b0bfafaba3c0a0ded4bdf6e62cee7174d969e8670d7e757fee",
    "onet": "94f6ea2f4cf985275ee958cdd762d17b6009348a4fb9d8c6be39ba73ffd22ca3",
}
# For each hidden layer, the window of its max pool and whether that is padded.
POOLS = {
    "pnet": [(2, True), None, None],
    "rnet": [(3, True), (3, False), None, None],
    "onet": [(3, True), (3, False), (2, True), None, None],
}


@torch.inference_mode()
def run(name: str, pictures: NDArray[np.uint8]) -> list[Floats]:
    """RGB (batch, height, width, 3) in; box corrections, landmarks (`onet` only) and the chance of
    a face out. `pnet` gives them for each 12-pixel square, at a stride of 2, in the last axes."""
    weights = iter(_weights(name))
    state = (torch.from_numpy(pictures).permute(0, 3, 1, 2) - 127.5) / 128
    for pool in POOLS[name]:
        state = functional.prelu(_layer(state, next(weights), next(weights)), next(weights))
        if pool:
            state = functional.max_pool2d(state, pool[0], 2, ceil_mode=pool[1])
    *regressions, logits = (_layer(state, weight, next(weights)) for weight in weights)
    return [*(regression.numpy() for regression in regressions), logits.softmax(1)[:, 1].numpy()]


def _layer(state: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
    if weight.ndim == 4:
        return functional.conv2d(state, weight, bias)
    if state.ndim == 4:
        state = state.permute(0, 3, 2, 1).flatten(1)  # the weights expect width, height, channel
    return torch.addmm(bias, state, weight)


@functools.cache
def _weights(name: str) -> list[Tensor]:
    remedy = "Run `pip install --force-reinstall --no-deps mtcnn==1.0.0`."
    try:
        path = metadata.distribution("mtcnn").locate_file(f"mtcnn/assets/weights/{name}.lz4")
        content = Path(str(path)).read_bytes()
    except (metadata.PackageNotFoundError, OSError):
        raise InputError(f"The face model {name} is not installed. {remedy}") from None
    if hashlib.sha256(content).hexdigest() != SHA256[name]:
        raise InputError(f"{path} is not the face model that this release knows. {remedy}")

    def converted(array: Floats) -> Tensor:
        tensor = torch.tensor(array)
        if tensor.ndim == 4:  # Keras keeps kernels as (height, width, in, out)
            return tensor.permute(3, 2, 0, 1).contiguous(memory_format=torch.channels_last)
        return tensor.flatten() if tensor.ndim == 3 else tensor

    return [converted(array) for array in joblib.load(io.BytesIO(content))]
