"""`manyvoices promote`."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from manyvoices.cli.output import AsJson, percent, print_json, print_table
from manyvoices.core.errors import InputError

if TYPE_CHECKING:
    from manyvoices.stages.promotion import Decision


def promote(
    track: Annotated[str, typer.Argument(help="mcorec, longform or qa.")],
    version: Annotated[
        str | None, typer.Argument(help="A version, an alias or an ablation. Default: candidate.")
    ] = None,
    reason: Annotated[
        str | None, typer.Option(help="Overrides a worse or incomparable score, and is recorded.")
    ] = None,
    rollback: Annotated[
        bool, typer.Option("--rollback", help="Return to the champion before this one.")
    ] = False,
    device: Literal["auto", "cpu", "cuda"] = "auto",
    as_json: AsJson = False,
) -> None:
    """Make a model the champion, if it loads, has no leak and is no worse on dev."""
    from manyvoices.core.params import ParamsFile
    from manyvoices.stages import promotion

    if rollback and version:
        raise InputError("--rollback takes no version. To choose one, promote it.")
    try:
        if rollback:
            decision = promotion.roll_back(ParamsFile(), track, reason=reason, device=device)
        else:
            decision = promotion.promote(ParamsFile(), track, version, reason=reason, device=device)
    except promotion.RefusedError as error:
        _print(error.decision, as_json)
        raise
    _print(decision, as_json)


def _print(decision: "Decision", as_json: bool) -> None:
    from manyvoices.tracking.promotions import FOLDER

    if as_json:
        print_json(asdict(decision))
        return
    alias, number = f"models:/{decision.track}@champion", decision.model.version
    if decision.outcome == "unchanged":
        print(f"{alias} is version {number} already.")
        return
    rows = [["", "version", "ablation", f"dev {decision.metric} [95% interval]"]]
    for role, one in (("champion", decision.champion), ("proposed", decision.model)):
        if one:
            score = percent(one.score) if one.score else "none"
            rows.append([role, str(one.version), one.ablation or "", score])
    if found := decision.difference:
        rows.append(["difference", "", "", f"{percent(found)}, {found.verdict}"])
    print_table(rows)
    if decision.outcome != "refused":
        for objection in decision.objections:
            print(f"Overridden: {objection}")
        print(f"{alias} is now version {number}.")
        print(f"To keep and share that: git add {FOLDER} && git commit && dvc push")
