"""Results made from tallies, without a model."""

from manyvoices.scoring.intervals import estimates
from manyvoices.tracking.comparison import METRICS
from manyvoices.tracking.results import Result


def result_of(groups, ablation="ours", track="longform", **changes):
    """Every metric of the track has the same tallies."""
    tallies = dict.fromkeys(METRICS[track], groups)
    rows = [
        {"recording": name, "language": group, "speakers": 2}
        for group, members in groups.items()
        for name in members
    ]
    stated = {"control": False, "split": "dev", "split_digest": "a" * 32, "normaliser": "none"}
    return Result(
        track=track,
        ablation=ablation,
        metrics=estimates(tallies),
        rows=rows,
        settings={"model": ablation},
        tallies=tallies,
        **stated | changes,
    )


def errors(*counts, words=100):
    return {"all": {f"r{n}": (count, words) for n, count in enumerate(counts)}}
