"""`manyvoices score mcorec`."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from manyvoices.cli.output import AsJson, percent, print_json, print_table


def mcorec(
    ref_dir: Annotated[Path, typer.Argument(help="A labelled split, or one recording of it.")],
    hyp_dir: Annotated[
        Path, typer.Argument(help="A folder or zip with answers for each recording.")
    ],
    as_json: AsJson = False,
) -> None:
    """Speaker WER, conversation F1 and joint error, with 95% intervals."""
    from manyvoices.scoring.from_files import score_mcorec

    result = score_mcorec(ref_dir, hyp_dir)
    metrics, scores, normaliser = result.metrics, result.speakers, result.normaliser
    split = ref_dir.resolve().name
    if as_json:
        print_json(
            {name: found.value for name, found in metrics.items()}
            | {
                "intervals": {name: [found.low, found.high] for name, found in metrics.items()},
                "split": split,
                "normaliser": normaliser,
                "speakers": [asdict(score) for score in scores],
            }
        )
        return
    recordings = len({score.recording for score in scores})
    print(f"{split}: {recordings} recordings, {len(scores)} speakers, normaliser {normaliser}")
    print_table([[name, percent(found)] for name, found in metrics.items()])
