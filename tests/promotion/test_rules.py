"""The rules of promotion, without a store."""

import pytest

from manyvoices.stages.gate import compare
from manyvoices.tracking.promotions import Promotion, reigns
from tests.tracking.scores import result_of


def scored(errors, **changes):
    return result_of(
        {"all": {"one": (errors, 100), "two": (errors, 100)}}, "a", "mcorec", **changes
    )


@pytest.mark.parametrize("errors", [9, 10])
def test_a_model_that_is_no_worse_passes(errors):
    assert compare(scored(errors), scored(10), "wer", "wer").objections == []


@pytest.mark.parametrize(
    ("errors", "changes", "chosen_by", "cause"),
    [
        (11, {}, "wer", "worse than the champion"),
        (1, {"split_digest": "b" * 32}, "wer", "different data"),
        (1, {"normaliser": "another"}, "wer", "normalisers differ"),
        (1, {}, "joint_error", "chosen by joint_error"),
    ],
)
def test_a_worse_or_incomparable_model_is_objected_to(errors, changes, chosen_by, cause):
    [objection] = compare(scored(errors, **changes), scored(10), "wer", chosen_by).objections
    assert cause in objection


def test_rolling_back_goes_through_the_champions_in_turn():
    def champions(*steps):
        promotions = [
            Promotion("rollback" if step[0] == "-" else "promote", step[-1], "", {}, "", 0, "")
            for step in steps
        ]
        return "".join(one.content for one in reigns(promotions))

    assert champions("a", "b", "c", "-b") == "ab"
    assert champions("a", "b", "c", "-b", "-a") == "a"
    assert champions("a", "b", "a", "-b") == "ab"
    assert champions("a", "b", "-a", "c") == "ac"
    assert champions("a", "b", "b") == "ab"
