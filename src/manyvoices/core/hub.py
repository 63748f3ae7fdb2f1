"""Files of published models, from a folder or from the Hugging Face hub."""

from pathlib import Path

from manyvoices.core.errors import InputError


def fetch(source: str, patterns: list[str]) -> Path:
    """The local file or folder `source`, or a folder with the files of hub id `source[@revision]`
    that match `patterns`."""
    if Path(source).exists():
        return Path(source)

    from huggingface_hub import snapshot_download

    repository, _, revision = source.partition("@")
    try:
        return Path(
            snapshot_download(repository, revision=revision or None, allow_patterns=patterns)
        )
    except (OSError, ValueError) as error:
        raise InputError(
            f"{source} is not a path here, and the Hugging Face hub did not serve it "
            f"({type(error).__name__}). Check the name and the connection, or download it and "
            "give its path."
        ) from None


def pinned(source: str, folder: Path) -> str:
    """`source` at the very revision that `fetch` gave as `folder`. A path stays as it is."""
    return source if Path(source).exists() else f"{source.partition('@')[0]}@{folder.name}"
