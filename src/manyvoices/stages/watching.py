"""Keeps the record of a stage while it runs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from manyvoices.core.params import ParamsFile


@contextmanager
def watched(params: ParamsFile, stage: str, arguments: Sequence[str]) -> Iterator[None]:
    yield
