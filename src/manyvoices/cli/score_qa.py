"""`manyvoices score qa`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from manyvoices.cli.output import AsJson, percent, print_json, print_table

if TYPE_CHECKING:
    from manyvoices.scoring.qa import Scores


def qa(
    ref: Annotated[Path, typer.Argument(help="Questions with their correct answers, as JSON.")],
    hyp: Annotated[Path, typer.Argument(help="Lines of `recording question letter`.")],
    as_json: AsJson = False,
) -> None:
    """Accuracy on single-choice questions, with 95% intervals."""
    from manyvoices.scoring.from_files import score_qa

    scores = score_qa(ref, hyp)
    questions = sum(row["questions"] for row in scores.rows)
    if as_json:
        print_json(_plain(scores) | {"split": ref.name, "questions": questions})
        return
    print(
        f"{ref.name}: {len(scores.rows)} recordings, {questions} questions, "
        f"{len(scores.missing)} missing, {len(scores.unreadable)} unreadable"
    )
    _print(scores)


def _plain(scores: "Scores") -> dict[str, object]:
    parts = {
        f"by_{facet}": {
            value: {
                "accuracy": part.accuracy.value,
                "interval": [part.accuracy.low, part.accuracy.high],
                "chance": part.chance,
                "questions": part.questions,
            }
            for value, part in parts.items()
        }
        for facet, parts in scores.breakdown.items()
    }
    return {
        **{name: found.value for name, found in scores.metrics.items()},
        "intervals": {name: [found.low, found.high] for name, found in scores.metrics.items()},
        **parts,
        "predicted_letters": scores.predicted,
        "correct_letters": scores.expected,
        "missing": len(scores.missing),
        "unreadable": len(scores.unreadable),
        "recordings": scores.rows,
    }


def _print(scores: "Scores") -> None:
    from manyvoices.scoring.qa import UNKNOWN

    print_table([[name, percent(found)] for name, found in scores.metrics.items()])
    for facet, parts in scores.breakdown.items():
        if list(parts) != [UNKNOWN]:
            rows = [
                [value, str(part.questions), percent(part.accuracy), f"{part.chance:.1%}"]
                for value, part in parts.items()
            ]
            print()
            print_table([[facet, "questions", "accuracy", "chance"], *rows])
    letters = sorted(scores.predicted | scores.expected)
    spreads = {"predicted": scores.predicted, "correct": scores.expected}
    rows = [[name, *(str(seen.get(one, 0)) for one in letters)] for name, seen in spreads.items()]
    print()
    print_table([["letter", *letters], *rows])
