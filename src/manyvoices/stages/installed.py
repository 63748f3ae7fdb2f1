"""In a workspace, the first stage: points `code` at the installed package."""

from pathlib import Path

from manyvoices.core.errors import InputError
from manyvoices.core.params import ParamsFile
from manyvoices.stages import template
from manyvoices.stages.template import GRAPH, OFFERED, Record


def run(params: ParamsFile) -> None:
    """Another release's graph would not declare what this one's stages read, so it is refused."""
    here = Path()
    template.link_package(here)
    record = Record.read(here)
    if record.files.get(GRAPH) != template.digest(template.graph()):
        raise InputError(
            f"{GRAPH} came with manyvoices {record.release}, and the installed one "
            f"({template.release()}) has another graph. Run `manyvoices init . --upgrade`, or "
            "install the release that this workspace was made with."
        )
    if Path(GRAPH + OFFERED).exists():
        raise InputError(
            f"{GRAPH}{OFFERED} is the installed release's graph. Carry your edits of {GRAPH} into "
            f"it, then move it over {GRAPH}."
        )
