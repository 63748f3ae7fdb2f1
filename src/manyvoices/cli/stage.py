"""`manyvoices stage`, which dvc.yaml calls."""

import gc
import importlib
import logging
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import typer

# The stages that `compute.launcher` starts once for each rank, by how their names end.
RANKED = ("_train", "_decode", "qa_filter", "qa_answer", "qa_silence")


def stage(
    name: str,
    arguments: Annotated[list[str] | None, typer.Argument()] = None,
    file: Annotated[Path, typer.Option("--params", help="The parameters.")] = Path("params.yaml"),
) -> None:
    """Run one stage of the pipeline."""
    from manyvoices.core.orphans import die_with_parent
    from manyvoices.core.unfinished import is_run_by_dvc, sweep
    from manyvoices.training.ranks import is_launched, is_writer, relaunch

    if is_run_by_dvc() or is_launched():
        die_with_parent()

    from manyvoices.core.params import ParamsFile
    from manyvoices.stages.subset import cut_down
    from manyvoices.stages.watching import watched
    from manyvoices.training.params import ComputeParams

    params, arguments = ParamsFile(file), arguments or []
    if name != "check":
        params.tree = cut_down(params.tree)
    if not is_launched():
        sweep(params.get("out", Path))
        if name.endswith(RANKED):
            relaunch(params.get("compute", ComputeParams).launcher)
    if not is_writer():
        logging.getLogger("manyvoices").setLevel(logging.WARNING)  # rank 0 gives the same notes

    with watched(params, name, arguments) if is_writer() else nullcontext():
        # Importing torch and its kin makes a million lasting objects. Keeping the collector off
        # them saves seconds at the start and at the exit of every stage.
        gc.disable()
        module = importlib.import_module(f"manyvoices.stages.{name}")
        gc.freeze()
        gc.enable()
        module.run(params, *arguments)
