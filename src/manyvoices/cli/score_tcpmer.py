"""`manyvoices score tcpmer`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from manyvoices.cli.output import AsJson, percent, print_json, print_table


def tcpmer(
    ref_dir: Annotated[
        Path, typer.Argument(help="An MLC-SLM folder, Lhotse manifests, SegLST or STM.")
    ],
    hyp: Annotated[Path, typer.Argument(help="An STM file, SegLST as .json, or RTTM.")],
    normalizer: Annotated[
        str, typer.Option(help="mlcslm-2025, or your own as module:function or file.py:function.")
    ] = "mlcslm-2025",
    as_json: AsJson = False,
) -> None:
    """tcpMER by variety and in all, DER, and recognition and attribution errors."""
    from manyvoices.scoring.from_files import score_tcpmer

    scores = score_tcpmer(ref_dir, hyp, normalizer)
    estimates = scores.metrics | scores.by_variety
    split = ref_dir.resolve().name
    if as_json:
        print_json(
            {name: found.value for name, found in scores.metrics.items()}
            | {
                "by_variety": {name: found.value for name, found in scores.by_variety.items()},
                "intervals": {name: [found.low, found.high] for name, found in estimates.items()},
                "split": split,
                "normaliser": scores.normaliser,
                "missing": scores.missing,
                "recordings": [asdict(row) for row in scores.recordings],
            }
        )
        return
    print(f"{split}: {len(scores.recordings)} recordings, normaliser {scores.normaliser}")
    for part in (scores.metrics, scores.by_variety):
        print()
        print_table([[name, percent(found)] for name, found in part.items()])
