import json
import random
import statistics
from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from manyvoices.core.errors import InputError
from manyvoices.scoring import intervals
from manyvoices.tracking.comparison import breakdown, difference
from manyvoices.tracking.results import FILE, Result
from tests.tracking.scores import errors, result_of

MLCSLM_DEV = [9, 6, 9, 7, 6, 8, 9, 7, 6, 11, 8, 10, 7, 5, 5, 5, 7, 5, 7, 5, 8]  # by variety
RATE, CHANGE = 0.2, -0.02


def simulated(rng, sizes):
    """Two systems on recordings of unlike length and difficulty. Theirs errs at RATE, and ours at
    RATE + CHANGE."""
    ours, theirs = {}, {}
    for group, size in enumerate(sizes):
        words, difficulty = rng.integers(200, 2000, size), rng.beta(4, 16, size)
        for system, rates in (
            (theirs, difficulty),
            (ours, difficulty * rng.uniform(0.7, 1.1, size)),
        ):
            tallies = zip(rng.binomial(words, rates).tolist(), words.tolist(), strict=True)
            system[f"v{group}"] = {f"v{group}-{n}": tally for n, tally in enumerate(tallies)}
    return ours, theirs


def only_tcpmer(groups):
    tallies = {"tcpmer": groups}
    return Result("", "", False, "", "", "", intervals.estimates(tallies), [], {}, tallies=tallies)


@pytest.mark.parametrize(
    "sizes", [[8], [25], [13, 13], pytest.param(MLCSLM_DEV, marks=pytest.mark.slow)]
)
def test_intervals_hold_the_truth_about_95_times_in_100(monkeypatch, sizes):
    monkeypatch.setattr(intervals, "RESAMPLES", 500)
    rng, own, paired = np.random.default_rng(0), [], []
    for _ in range(1000):
        ours, theirs = map(only_tcpmer, simulated(rng, sizes))
        found, alone = difference(ours, theirs, "tcpmer"), theirs.metrics["tcpmer"]
        paired.append(found.low < CHANGE < found.high)
        own.append(alone.low < RATE < alone.high)
    print(f"{sum(sizes)} recordings: {np.mean(own):.1%} alone, {np.mean(paired):.1%} paired")
    assert 0.91 < np.mean(own) < 0.975
    assert 0.925 < np.mean(paired) < 0.975


def test_the_paired_interval_is_that_of_plain_code():
    ours, theirs = simulated(np.random.default_rng(1), [5, 9, 14])
    draw, variances = random.Random(0), {}

    def rate(tallies, names):
        return sum(tallies[n][0] for n in names) / sum(tallies[n][1] for n in names)

    for group, members in ours.items():
        names = list(members)
        samples = (draw.choices(names, k=len(names)) for _ in range(5000))
        changes = [rate(members, some) - rate(theirs[group], some) for some in samples]
        variances[len(names)] = statistics.variance(changes) * len(names) / (len(names) - 1) / 9
    total = sum(variances.values())
    freedom = total**2 / sum(variance**2 / (size - 1) for size, variance in variances.items())
    value = statistics.mean(rate(ours[g], ours[g]) - rate(theirs[g], ours[g]) for g in ours)

    found = difference(result_of(ours), result_of(theirs), "tcpmer")
    assert found.value == pytest.approx(value)
    assert found.high - value == pytest.approx(stats.t.ppf(0.975, freedom) * total**0.5, rel=0.04)
    assert value - found.low == pytest.approx(found.high - value)


def test_recordings_of_one_length_give_the_paired_t_test():
    ours, theirs = [10, 52, 27, 71, 44, 15], [14, 53, 33, 70, 49, 21]
    found = difference(result_of(errors(*ours)), result_of(errors(*theirs)), "tcpmer")
    low, high = stats.ttest_rel(ours, theirs).confidence_interval()
    assert (found.low, found.high) == pytest.approx((low / 100, high / 100), abs=0.001)


def test_resampling_in_blocks_changes_nothing(monkeypatch):
    groups = list(simulated(np.random.default_rng(2), [7, 3])[0].values())
    at_once = intervals.resampled(groups)
    monkeypatch.setattr(intervals, "DRAWS_AT_ONCE", 50)
    np.testing.assert_array_equal(intervals.resampled(groups), at_once)


@pytest.mark.parametrize(
    ("track", "metric", "counts", "verdict"),
    [
        ("longform", "tcpmer", (8, 47, 28, 67), "better"),
        ("qa", "accuracy", (8, 47, 28, 67), "worse"),
        ("mcorec", "conversation_f1", (12, 53, 32, 73), "better"),
        ("mcorec", "wer", (12, 53, 32, 73), "worse"),
        ("longform", "tcpmer", (2, 55, 20, 72), "unclear"),
        ("longform", "tcpmer", (50, 10, 70, 30), "unclear"),
        ("longform", "tcpmer", (10, 50, 30, 70), "same"),
    ],
)
def test_a_small_steady_change_is_seen_and_an_unsteady_one_is_not(track, metric, counts, verdict):
    ours, base = (result_of(errors(*one), track=track) for one in (counts, (10, 50, 30, 70)))
    assert base.metrics[metric].low < ours.values[metric] < base.metrics[metric].high
    assert difference(ours, base, metric).verdict == verdict


def test_a_variety_of_one_recording_leaves_the_difference_unclear():
    ours, base = (result_of(errors(n, n + 1, n) | {"th": {"t": (n, 100)}}) for n in (10, 60))
    found = difference(ours, base, "tcpmer")
    assert (found.value, found.low, found.verdict) == (pytest.approx(-0.5), None, "unclear")


@pytest.mark.parametrize(
    ("changes", "metric", "reason"),
    [
        ({"split": "eval", "split_digest": "b" * 32}, "wer", r"different data, dev .* and eval"),
        ({"normaliser": "other"}, "wer", "normalisers differ"),
        ({"cleaned_digest": "other"}, "wer_cleaned", "cleaned differently"),
        ({"tallies": {"wer": errors(1, 2, 3)}}, "wer", "different recordings"),
        ({}, "tcpmer", "has no tcpmer"),
    ],
)
def test_results_on_different_data_are_refused(changes, metric, reason):
    ours = result_of(errors(1, 2), track="mcorec", cleaned_digest="ours")
    with pytest.raises(InputError, match=reason):
        difference(ours, replace(ours, **changes), metric)


def test_a_result_of_the_last_release_opens_and_gives_no_difference(tmp_path):
    stored = {
        **{"track": "longform", "ablation": "lora", "control": False, "split": "dev"},
        **{"split_digest": "a" * 32, "normaliser": "none", "settings": {}, "format": 1},
        "metrics": {"tcpmer": {"value": 0.2, "low": 0.1, "high": 0.3}},
        "rows": [{"recording": "r0", "errors": 20, "tokens": 100}],
    }
    (tmp_path / FILE).write_text(json.dumps(stored))
    old = Result.read(tmp_path)
    assert (old.values, old.rows) == ({"tcpmer": 0.2}, stored["rows"])
    assert difference(result_of(errors(1, 2)), old, "tcpmer") is None
    assert breakdown(old, "tcpmer", "language") == {}


def test_a_stored_result_breaks_down_by_its_rows(tmp_path):
    result = result_of({"th": {"c": (1, 2)}, "en": {"a": (10, 100), "b": (90, 300)}})
    result.write(tmp_path)
    assert Result.read(tmp_path) == result
    by_language = breakdown(Result.read(tmp_path), "tcpmer", "language")
    assert {name: one.value for name, one in by_language.items()} == {"en": 0.25, "th": 0.5}
    assert breakdown(result, "tcpmer", "speakers")[2].value == pytest.approx(101 / 402)


def test_a_variety_with_one_recording_leaves_the_mean_without_an_interval():
    """As under a subset. Resampling would show only the other varieties' spread."""
    found = intervals.mean_over_groups([{"a": (10, 100), "b": (12, 100)}, {"c": (90, 100)}])
    assert (found.value, found.low, found.high) == (pytest.approx(0.505), None, None)
