"""The released checkpoints that a backbone is made of."""

from dataclasses import replace
from pathlib import Path

from manyvoices.core.errors import InputError
from manyvoices.core.hub import CHECKPOINT_FILES, fetch, pinned, weight_files
from manyvoices.qa.model_params import BackboneParams


def checkpoint_folder(source: str) -> Path:
    folder = fetch(source, CHECKPOINT_FILES)
    if not (folder / "config.json").is_file() or not weight_files(folder):
        raise InputError(
            f"{source} has no config.json with safetensors weights. "
            "Give a checkpoint in the format of transformers."
        )
    return folder


def folder_of_type(source: str, model_type: str) -> Path:
    """Given another type's checkpoint, transformers would first build a model of default size."""
    from transformers import PreTrainedConfig

    folder = checkpoint_folder(source)
    found = PreTrainedConfig.get_config_dict(folder)[0].get("model_type", "nameless")
    if found.removesuffix("_thinker") != model_type.removesuffix("_thinker"):
        raise InputError(
            f"{source} is a {found} model, not {model_type}. Check the backbone's kind and sources."
        )
    return folder


def with_pinned_sources(params: BackboneParams) -> BackboneParams:
    source, encoder = (
        name and pinned(name, checkpoint_folder(name)) for name in (params.source, params.encoder)
    )
    return replace(params, source=source, encoder=encoder)
