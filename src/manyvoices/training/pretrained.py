"""Published models in transformers' format, loaded whole or not at all."""

from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError
from transformers.utils.logging import set_tqdm_hook

from manyvoices.core.errors import InputError, some_of


def load_pretrained(kind: Any, folder: Path, dtype: torch.dtype) -> Any:
    """The model of class `kind`, for which transformers would draw missing weights at random."""
    # tqdm's `disable=None` shows the bar only on a terminal.
    set_tqdm_hook(lambda bar, arguments, options: bar(*arguments, **options | {"disable": None}))
    try:
        model, loaded = kind.from_pretrained(
            folder, dtype=dtype, use_safetensors=True, output_loading_info=True
        )
    except (OSError, SafetensorError) as error:
        raise InputError(f"Cannot read the weights in {folder}: {error}. Restore them.") from None
    if missing := sorted(loaded["missing_keys"]):
        raise InputError(
            f"{folder} lacks weights of a {type(model).__name__}: {some_of(missing, 3)}. "
            "Check the backbone's kind and source, or download it again."
        )
    return model
