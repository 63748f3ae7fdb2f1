"""The labels of conversations in any of their layouts, as scoring takes them."""

from pathlib import Path

from manyvoices.core.errors import InputError
from manyvoices.core.types import Transcript
from manyvoices.corpora import lhotse, mlcslm, seglst

LABELS = {"lhotse": lhotse.read_labels, "mlcslm": mlcslm.read_labels, "seglst": seglst.read_labels}


def read_references(path: Path) -> dict[str, Transcript]:
    """From an MLC-SLM folder, Lhotse manifests, SegLST or STM. The audio need not be there."""
    return LABELS[layout_of(path)](path)


def layout_of(path: Path) -> str:
    """The name of the reader that `path` is meant for."""
    if not path.exists():
        raise InputError(f"{path} does not exist. Check the path.")
    if not path.is_dir():
        return "lhotse" if lhotse.manifests_in(path) else "seglst"
    # A corpus that manifests describe may have text files of its own.
    if any(path.glob("*.json*.gz")) and lhotse.manifests_in(path):
        return "lhotse"
    # A hypothesis or other JSON that lies among label files must not pass for the reference.
    if any(files.labels for files in mlcslm.find_files(path).values()):
        return "mlcslm"
    if lhotse.manifests_in(path):
        return "lhotse"
    return "seglst" if any(map(seglst.is_transcript, path.rglob("*"))) else "mlcslm"
