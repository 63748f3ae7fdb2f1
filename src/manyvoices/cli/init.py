"""`manyvoices init`."""

import shlex
import shutil
import sysconfig
from pathlib import Path
from typing import Annotated

import typer

import manyvoices
from manyvoices.core.errors import InputError, some_of


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder, or one of yours.")],
    profile: Annotated[
        str | None, typer.Option(help="The profile to start with. Default: demo.")
    ] = None,
    upgrade: Annotated[
        bool,
        typer.Option("--upgrade", help="Give a workspace this release's graph, profiles and docs."),
    ] = False,
) -> None:
    """Make a workspace in which `dvc repro` runs. Overwrites nothing."""
    if upgrade:
        if profile:
            raise InputError("--upgrade keeps the profile. Change it with `manyvoices profile`.")
        _upgrade(folder)
        return
    made = manyvoices.init(folder, profile or "demo")
    print(f"{folder} is a workspace with the profile {made.profile}. Next:")
    scripts = Path(sysconfig.get_path("scripts"))
    steps = [f"cd {shlex.quote(str(folder))}"]
    if not shutil.which("manyvoices"):  # the stages call it by name
        steps.append(f'export PATH={shlex.quote(str(scripts))}:"$PATH"')
    if made.missing:
        steps.append(f"pip install {shlex.join(made.missing)}")
    if not made.committed:
        steps.append("git add . && git commit   # `dvc exp` needs these files committed")
    print("\n".join(f"  {step}" for step in [*steps, "dvc repro"]))


def _upgrade(folder: Path) -> None:
    done = manyvoices.upgrade(folder)
    for what, names in (("Wrote", done.written), ("Removed", done.removed)):
        if names:
            print(f"{what} {some_of(names)}")
    for name in done.offered:
        print(f"{name} has your edits. Carry them into {name}.new, and move that over it.")
    print(f"{folder} has the files of manyvoices {done.release}.")
