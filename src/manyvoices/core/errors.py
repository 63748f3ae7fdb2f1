"""The one error that users are meant to see."""

from collections.abc import Iterable


class InputError(Exception):
    """A fault that the user can mend. The message names the item, the cause and the way out."""


def some_of(names: Iterable[object], limit: int = 10) -> str:
    """List the first few of `names` and count the rest."""
    listed = [str(name) for name in names]
    rest = f" and {len(listed) - limit} more" if len(listed) > limit else ""
    return ", ".join(listed[:limit]) + rest
