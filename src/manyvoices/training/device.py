"""The processor that a model runs on."""

import torch

from manyvoices.core.errors import InputError
from manyvoices.training.ranks import Ranks


def pick_device(wanted: str = "auto") -> torch.device:
    """Each of a node's ranks gets a GPU of its own."""
    if wanted not in ("auto", "cpu", "cuda"):
        raise InputError(
            f"The device {wanted} is not auto, cpu or cuda. CUDA_VISIBLE_DEVICES chooses a GPU."
        )
    if wanted == "cuda" and not torch.cuda.is_available():
        raise InputError("The device is set to cuda, but torch finds no GPU. Use auto or cpu.")
    if wanted == "cpu" or not torch.cuda.is_available():
        return torch.device("cpu")
    ranks, gpus = Ranks.current(), torch.cuda.device_count()
    if ranks.on_node > gpus:
        raise InputError(
            f"The launcher starts {ranks.on_node} ranks on a node that has {gpus} GPUs. "
            "Lower its --nproc-per-node."
        )
    if ranks.on_node > 1:
        torch.cuda.set_device(ranks.own_on_node)
    return torch.device("cuda", torch.cuda.current_device())


def has_fast_bfloat16(device: torch.device) -> bool:
    return device.type == "cuda" or bool(torch.cpu.get_capabilities().get("avx512_bf16"))
