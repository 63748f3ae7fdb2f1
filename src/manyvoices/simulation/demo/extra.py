"""The message for an installation without the synthesiser."""

from collections.abc import Iterator
from contextlib import contextmanager

from manyvoices.core.errors import InputError


@contextmanager
def needing_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(
            f"The demo corpus needs {error.name}, from the extra `demo`. Install manyvoices again "
            "as manyvoices[demo]; in a checkout, run `make install`."
        ) from None
