"""`manyvoices stage`, which dvc.yaml calls."""

import gc
import importlib
from typing import Annotated

import typer


def stage(name: str, arguments: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    """Run one stage of the pipeline."""
    from manyvoices.core.params import ParamsFile
    from manyvoices.training.params import ComputeParams
    from manyvoices.training.ranks import is_launched, relaunch

    params = ParamsFile()
    if name.endswith("_train") and not is_launched():
        launcher = params.get("compute", ComputeParams).launcher
        if launcher:
            relaunch(launcher)

    # Importing torch and its kin makes a million lasting objects. Keeping the collector off them
    # saves seconds at the start and at the exit of every stage.
    gc.disable()
    module = importlib.import_module(f"manyvoices.stages.{name}")
    gc.freeze()
    gc.enable()
    module.run(params, *(arguments or ()))
