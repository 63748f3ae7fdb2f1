"""Files of published models, from a folder or from the Hugging Face hub."""

import shutil
from pathlib import Path

from manyvoices.core.errors import InputError

# Of a checkpoint in transformers' format.
WEIGHT_FILES = ["model.safetensors", "model-*.safetensors"]
CHECKPOINT_FILES = [*WEIGHT_FILES, "*.json", "*.jinja", "*.txt"]


def fetch(source: str, patterns: list[str]) -> Path:
    """The local file or folder `source`, or a folder with the files of hub id `source[@revision]`
    that match `patterns`."""
    if Path(source).exists():
        return Path(source)

    from huggingface_hub import snapshot_download

    repository, _, named = source.partition("@")
    revision = named or "main"
    try:
        return _cached(repository, revision, patterns) or Path(
            snapshot_download(repository, revision=revision, allow_patterns=patterns)
        )
    except (OSError, ValueError) as error:
        raise InputError(
            f"{source} is not a path here, and the Hugging Face hub did not serve it "
            f"({type(error).__name__}). Check the name and the connection, or download it and "
            "give its path."
        ) from None


def _cached(repository: str, revision: str, patterns: list[str]) -> Path | None:
    """The hub is not asked once all that matches is here, so a branch stays where it was seen."""
    from huggingface_hub import errors, get_cached_repo_tree, snapshot_download

    try:
        # Without the commit's list of files, a folder that lacks some would pass for whole.
        get_cached_repo_tree(repository, revision=revision)
        return Path(
            snapshot_download(
                repository, revision=revision, allow_patterns=patterns, local_files_only=True
            )
        )
    except (errors.CachedRepoTreeNotFoundError, errors.LocalEntryNotFoundError):
        return None


def pinned(source: str, folder: Path) -> str:
    """`source` at the very revision that `fetch` gave as `folder`. A path stays as it is."""
    return source if Path(source).exists() else f"{source.partition('@')[0]}@{folder.name}"


def weight_files(checkpoint: Path) -> list[Path]:
    return _matching(checkpoint, WEIGHT_FILES)


def copy_checkpoint(checkpoint: Path, target: Path) -> None:
    target.mkdir(parents=True)
    for file in _matching(checkpoint, CHECKPOINT_FILES):
        shutil.copyfile(file, target / file.name)


def _matching(folder: Path, patterns: list[str]) -> list[Path]:
    return sorted(file for pattern in patterns for file in folder.glob(pattern))
