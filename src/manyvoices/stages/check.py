"""Checks all parameters before any work starts."""

from pathlib import Path

from manyvoices.core.files import write_text
from manyvoices.core.params import ParamsFile, checked
from manyvoices.stages.schema import Profile


def run(params: ParamsFile) -> None:
    checked(params.tree, Profile, params.path)
    # Always the same text: stages wait for this file, and are not made stale by it.
    write_text(params.get("out", Path) / "params.checked", "The parameters are valid.\n")
