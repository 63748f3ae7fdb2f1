"""`manyvoices compare`."""

import sys
from typing import Annotated, Any

import typer

from manyvoices.cli.output import AsJson, percent, print_json, print_table


def compare(
    track: Annotated[str | None, typer.Argument(help="By default, every track.")] = None,
    as_json: AsJson = False,
) -> None:
    """The active profile's ablations, with 95% intervals."""
    from manyvoices.core.errors import InputError, some_of
    from manyvoices.core.params import ParamsFile
    from manyvoices.stages.layout import Layout
    from manyvoices.tracking.results import Result

    params = ParamsFile()
    tracks = [
        key for key, tree in params.tree.items() if isinstance(tree, dict) and "ablations" in tree
    ]
    if track and track not in tracks:
        raise InputError(f"There is no track {track}. Choose from {some_of(tracks)}.")
    folders = [
        Layout.of(params, name).results / ablation
        for name in ([track] if track else tracks)
        for ablation in params.get(f"{name}.ablations", dict[str, Any])
    ]
    results = [Result.read(folder) for folder in folders if folder.is_dir()]
    if not results:
        raise InputError(
            f"The profile {params.get('profile', str)} has no results yet. Run `dvc repro`."
        )
    if waiting := [folder.name for folder in folders if not folder.is_dir()]:
        print(f"note: no result yet for {some_of(waiting)}; run `dvc repro`", file=sys.stderr)

    if as_json:
        print_json(
            [
                {
                    "track": result.track,
                    "ablation": result.ablation,
                    "metrics": result.values,
                    "intervals": {name: [e.low, e.high] for name, e in result.metrics.items()},
                    "control": result.control,
                    "split": result.split,
                    "normaliser": result.normaliser,
                }
                for result in results
            ]
        )
        return
    for name in dict.fromkeys(result.track for result in results):
        own = [result for result in results if result.track == name]
        metrics = list(dict.fromkeys(metric for result in own for metric in result.metrics))
        print(f"\n{name}, profile {params.get('profile', str)}, on {own[0].split} [95% interval]\n")
        rows = [
            [
                result.ablation + " (control)" * result.control,
                *(percent(result.metrics[m]) if m in result.metrics else "" for m in metrics),
            ]
            for result in own
        ]
        print_table([["ablation", *metrics], *rows])
