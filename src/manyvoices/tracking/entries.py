"""Parameters, tags and metrics in the shape that MLflow takes."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from manyvoices.core.files import digest_of
from manyvoices.tracking.journals import Point

if TYPE_CHECKING:
    from mlflow import MlflowClient

DESCRIPTION_TAG = "mlflow.note.content"
KEY_LENGTH, VALUE_LENGTH = 250, 5000
TEXTS_A_BATCH = 15  # a server takes 1 MB at once, and JSON may spend 12 bytes on a character


def flattened(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for key, value in tree.items():
        if isinstance(value, Mapping):
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", str(value)


def log_entries(
    client: "MlflowClient",
    run_id: str,
    *,
    params: Mapping[str, str] | None = None,
    tags: Mapping[str, str] | None = None,
    points: Iterable[Point] = (),
) -> None:
    """MLflow keeps a point once, however often it is sent with the same time."""
    from mlflow.entities import Metric, Param, RunTag

    metrics = [Metric(key_for(p.name), p.value, p.time, p.step) for p in points]
    if metrics:
        client.log_batch(run_id, metrics)  # which cuts them into batches itself
    for kind, entry, texts in (("params", Param, params), ("tags", RunTag, tags)):
        entries = [entry(key_for(name), _shortened(text)) for name, text in (texts or {}).items()]
        for first in range(0, len(entries), TEXTS_A_BATCH):
            batch: dict[str, Any] = {kind: entries[first : first + TEXTS_A_BATCH]}
            client.log_batch(run_id, **batch)


def key_for(name: str) -> str:
    """`name`, or one like it if MLflow would refuse it."""
    key = re.sub(r"[^\w./ -]|(?<![^/])[./]|/$", "_", name)
    return key if key == name and len(key) <= KEY_LENGTH else f"{key[:240]}_{digest_of(name)[:6]}"


def _shortened(text: str) -> str:
    cut = len(text) - VALUE_LENGTH
    return f"{text[:VALUE_LENGTH]}... ({cut} more characters)" if cut > 0 else text
