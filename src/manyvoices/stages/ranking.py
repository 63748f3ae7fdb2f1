"""Which ablation is a track's best. The order in which they are listed never decides."""

from collections.abc import Mapping

from manyvoices.tracking.comparison import gain

TIE_BREAKS = {
    "mcorec": ("joint_error",),
    "longform": ("tcpmer", "pooled", "der"),
    "qa": ("accuracy", "macro_accuracy"),
}
DECIMALS = 10  # beyond these, figures differ only by the order of a sum


def errors(track: str, metric: str, values: Mapping[str, float]) -> tuple[float, ...]:
    """A sort key, best first: by `metric`, then by the track's other headline metrics."""
    names = (metric, *TIE_BREAKS[track])
    return tuple(round(-gain(name, values[name]), DECIMALS) for name in names)
