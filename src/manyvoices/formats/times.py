"""Times in seconds, as text files spell them."""

import math


def parse_seconds(text: str) -> float | None:
    """None for anything but a finite number, which may have a decimal comma."""
    try:
        seconds = float(text.replace(",", "."))
    except ValueError:
        return None
    return seconds if math.isfinite(seconds) else None
