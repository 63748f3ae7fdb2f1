"""`manyvoices submit`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Literal

import typer

from manyvoices.cli.output import AsJson, print_json, print_table


def submit(
    track: Annotated[str, typer.Argument(help="mcorec, longform or qa.")],
    out: Annotated[
        Path, typer.Option("--out", "-o", help="A .zip for mcorec, .stm for longform, .txt for qa.")
    ],
    system: Annotated[str, typer.Option(help="The system's name in MCoRec's zip.")] = "manyvoices",
    reason: Annotated[
        str | None, typer.Option(help="Go on although dev does not give MLflow's figures.")
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace files that exist.")] = False,
    device: Literal["auto", "cpu", "cuda"] = "auto",
    as_json: AsJson = False,
) -> None:
    """The champion's answers on dev and eval, in the challenge's format and validated."""
    from manyvoices.core.params import ParamsFile
    from manyvoices.stages import submission

    made = submission.submit(
        ParamsFile(), track, out, system=system, reason=reason, force=force, device=device
    )
    if as_json:
        print_json(asdict(made))
        return
    counts = " and ".join(f"{one['recordings']} {name}" for name, one in made.data.items())
    print(f"{track} version {made.version} ({made.ablation}), on {counts} recordings")
    shown = made.dev_in_mlflow
    rows = [
        [name, f"{value:.2%}", f"{shown[name]:.2%}" if shown else "none"]
        for name, value in made.dev.items()
    ]
    print_table([["dev", "submitted", "in MLflow"], *rows])
    for file in (*map(out.with_name, made.files), submission.provenance_file(out)):
        print(f"Wrote {file}")
