"""What changes around an ablation while its outcome stays: its comparisons."""

import math
import os
from collections.abc import Mapping
from typing import TYPE_CHECKING

from manyvoices.core.files import digest_of
from manyvoices.tracking.entries import key_for, log_entries
from manyvoices.tracking.journals import Point, now

if TYPE_CHECKING:
    from mlflow import MlflowClient

DIFFERENCE, SEEDS, PUBLISHED = GROUPS = ("difference/", "seeds/", "published/")
CONTEXT_TAG = "manyvoices.context"


def refresh(
    client: "MlflowClient",
    run_id: str,
    figures: Mapping[str, float],
    tags: Mapping[str, str],
) -> None:
    """The names of `figures` and `tags` start with one of `GROUPS`."""
    held = client.get_run(run_id).data
    content = digest_of([figures, tags])
    if held.tags.get(CONTEXT_TAG) == content:
        return
    trial = os.environ.get("DVC_EXP_NAME")
    if trial and CONTEXT_TAG in held.tags and held.tags.get("dvc_experiment") != trial:
        return  # an experiment only borrows the runs of the ablations that it left unchanged
    figures = {key_for(name): value for name, value in figures.items()}
    # A metric cannot be deleted, so one that no longer applies becomes NaN.
    gone = {name: math.nan for name in held.metrics if name.startswith(GROUPS)}
    changed = {name: x for name, x in (gone | figures).items() if held.metrics.get(name) != x}
    points = [Point(name, 0, value, now()) for name, value in changed.items()]
    log_entries(client, run_id, tags=tags, points=points)
    for name in held.tags.keys() - tags.keys():
        if name.startswith(GROUPS):
            client.delete_tag(run_id, name)
    client.set_tag(run_id, CONTEXT_TAG, content)
