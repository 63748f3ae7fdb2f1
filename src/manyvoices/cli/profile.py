"""`manyvoices profile`."""

from typing import Annotated

import typer


def profile(
    name: Annotated[
        str | None, typer.Argument(help="A file in pipelines/; none lists them.")
    ] = None,
    force: Annotated[
        bool, typer.Option("--force", help="Replace an edited params.yaml, keeping a copy.")
    ] = False,
) -> None:
    """Write a profile to params.yaml."""
    from manyvoices.core.params import ParamsFile
    from manyvoices.stages import profiles

    if name is None:
        active = ParamsFile().get("profile", str)
        state = " (active, edited)" if profiles.edited_keys() else " (active)"
        print("\n".join(known + state * (known == active) for known in profiles.names()))
        return
    if backup := profiles.activate(name, force=force):
        print(f"Your edited parameters are kept in {backup}.")
    print(f"params.yaml now holds the profile {name}. Next: dvc repro")
