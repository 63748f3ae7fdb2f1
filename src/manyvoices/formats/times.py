"""Times in seconds, as text files spell them."""

import math


def parse_seconds(text: str) -> float | None:
    """None for anything but a finite number, which may have a decimal comma."""
    try:
        seconds = float(text.replace(",", "."))
    except ValueError:
        return None
    return seconds if math.isfinite(seconds) else None


def fault_of(start: float, end: float) -> str | None:
    """What is wrong with these times, with the way out."""
    if 0 <= start <= end < math.inf:
        return None
    if not (math.isfinite(start) and math.isfinite(end)):
        return "has a time that is no number. Mend its times."
    return f"{'starts before 0' if start < 0 else 'ends before it starts'}. Mend its times."
