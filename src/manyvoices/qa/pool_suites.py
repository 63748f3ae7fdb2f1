"""What must hold of a pool."""

from collections import Counter
from collections.abc import Sequence

from great_expectations.expectations import (
    ExpectColumnValuesToBeUnique,
    ExpectTableRowCountToBeBetween,
)

from manyvoices.core.questions import LETTERS, Question
from manyvoices.qa.generator import CATEGORIES
from manyvoices.qa.held_out import HeldOut, content_of
from manyvoices.qa.pool import Pool
from manyvoices.qa.shortcuts import by_length, most_gain
from manyvoices.quality.suites import Suite, table, within


def question_suite(pool: Pool, held_out: HeldOut) -> Suite:
    def faults(one: Question) -> dict[str, bool]:
        stem, options = content = content_of(one)
        return {
            "has no stem": not stem,
            f"has not 2 to {len(LETTERS)} options": not 2 <= len(one.options) <= len(LETTERS),
            "has blank or equal options": len(options - {""}) < len(one.options),
            "has no right option": one.answer not in range(len(one.options)),
            "has an unknown category": one.category not in CATEGORIES,
            "has no language or no origin": not (one.language and one.origin),
            "is not on a recording of the training set": one.recording not in pool.languages,
            "has the stem or the options of a held-out question": bool(
                held_out.match_content(content)
            ),
        }

    names = [name for one in pool.questions[:1] for name in faults(one)]
    rows = ((" ".join(one.key), *faults(one).values()) for one in pool.questions)
    rules = {
        "there is none": ExpectTableRowCountToBeBetween(min_value=1),
        "id occurs twice": ExpectColumnValuesToBeUnique(column="row"),
    }
    return Suite("questions", table(rows, *names), rules | {n: within(n, 0, 0) for n in names})


def matching_suites(questions: Sequence[Question], added: Sequence[Question]) -> list[Suite]:
    counts = Counter((len(one.options), one.answer) for one in questions)
    dealt = {size: [counts[size, place] for place in range(size)] for size, _ in counts}
    spreads = [(f"{size} options", max(seen) - min(seen)) for size, seen in sorted(dealt.items())]
    suites = [Suite("letters", table(spreads, "spread"), {"unbalanced": within("spread", 0, 1)})]
    if added:
        before = by_length(questions[: -len(added)])  # the added ones come last
        excess = [
            (way, abs(gain) - max(most_gain(len(questions)), abs(before[way])))
            for way, gain in by_length(questions).items()
        ]
        rules = {"gives answers away, and more than before": within("excess", None, 0)}
        suites.append(Suite("length", table(excess, "excess"), rules))
    return suites
