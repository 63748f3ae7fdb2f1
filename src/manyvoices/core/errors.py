"""The errors that users are meant to see."""

import errno
import os
from collections.abc import Iterable


class InputError(Exception):
    """A fault that the user can mend. The message names the item, the cause and the way out."""


def is_disk_full(error: BaseException | None) -> bool:
    """Libraries in other languages give the system's words in errors of their own types."""
    signs = (os.strerror(errno.ENOSPC), os.strerror(errno.EDQUOT), "database or disk is full")
    return error is not None and (
        any(sign in str(error) for sign in signs) or is_disk_full(error.__context__)
    )


def some_of(names: Iterable[object], limit: int = 10) -> str:
    """List the first few of `names` and count the rest."""
    listed = [str(name) for name in names]
    rest = f" and {len(listed) - limit} more" if len(listed) > limit else ""
    return ", ".join(listed[:limit]) + rest
