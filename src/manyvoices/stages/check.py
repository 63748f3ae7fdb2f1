"""Checks all parameters before any work starts, and lists the code of every stage."""

from pathlib import Path

from manyvoices.core.files import whole_folder
from manyvoices.core.params import ParamsFile, checked
from manyvoices.stages.code import listings
from manyvoices.stages.schema import Profile


def run(params: ParamsFile) -> None:
    checked(params.tree, Profile, params.path)
    with whole_folder(params.get("out", Path) / "code") as folder:
        for stage, listing in listings(params.get("code", Path)).items():
            (folder / stage).write_text(listing, encoding="utf-8")
