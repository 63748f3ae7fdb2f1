"""Line charts as inline SVG. They take the page's colours, and leave users' text to the page."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass

import matplotlib.style
from markupsafe import Markup
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

from manyvoices.core.files import digest_of

# So that lines differ by more than their colour.
DASHES: tuple[tuple[float, ...], ...] = ((), (5, 2), (1.5, 1.5), (7, 2, 1.5, 2), (10, 2), (3, 4))
MARKED_POINTS = 32  # a line with no more points shows each

# Matplotlib takes no CSS variables, so it draws with #0000NN, which stands for the page's --cNN.
INK, GRID = "#000098", "#000099"
STYLE = {
    "svg.fonttype": "none",
    "font.size": 9,
    "axes.edgecolor": GRID,
    "axes.grid": True,
    "axes.labelcolor": INK,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "grid.color": GRID,
    "grid.linewidth": 0.6,
    "lines.scale_dashes": False,
    "xtick.color": GRID,
    "xtick.labelcolor": INK,
    "ytick.color": GRID,
    "ytick.labelcolor": INK,
}


@dataclass(frozen=True)
class Line:
    label: str
    x: Sequence[float]
    y: Sequence[float]
    band: tuple[Sequence[float], Sequence[float]] | None = None


@dataclass(frozen=True)
class Chart:
    title: str
    keys: list[tuple[str, tuple[float, ...]]]  # each line's label and dashes
    svg: Markup


def chart(
    title: str, lines: Sequence[Line], x_label: str, y_label: str, from_zero: bool = False
) -> Chart:
    """Of at most as many lines as there are DASHES. Values that span a factor of 10 get a log
    scale, unless it is to start `from_zero`."""
    values = [value for line in lines for value in line.y]
    text = io.StringIO()
    salt = {"svg.hashsalt": digest_of([title, lines])}  # ids that are fixed, and its own
    with matplotlib.style.context(["default", STYLE, salt]):
        figure = Figure((4.6, 2.5))
        axes = figure.add_axes((0.135, 0.17, 0.84, 0.79), xlabel=x_label, ylabel=y_label)
        for index, line in enumerate(lines):
            colour, marker = f"#0000{index + 1:02}", "o" * (len(line.x) <= MARKED_POINTS)
            style = (0, DASHES[index]) if DASHES[index] else "-"
            axes.plot(line.x, line.y, color=colour, linestyle=style, marker=marker, markersize=3)
            if line.band:
                axes.fill_between(line.x, *line.band, color=colour, alpha=0.15, linewidth=0)
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
        if from_zero:
            axes.set_ylim(bottom=0)
        elif 0 < 10 * min(values) < max(values):
            axes.set_yscale("log")
            axes.set_ylabel(f"{y_label}, log scale")
            steps = (1, 2, 5) if max(values) < 300 * min(values) else (1,)
            axes.yaxis.set_major_locator(LogLocator(subs=steps))
            axes.yaxis.set_minor_locator(NullLocator())
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        bare = dict.fromkeys(("Creator", "Date", "Format", "Type"))
        figure.savefig(text, format="svg", transparent=True, metadata=bare)
    keys = [(line.label, DASHES[index]) for index, line in enumerate(lines)]
    return Chart(title, keys, _inline(text.getvalue()))


def _inline(svg: str) -> Markup:
    svg = svg[svg.index("<svg") :]
    # A style element would reach the whole page, and the groups' ids repeat in every chart.
    svg = re.sub(r'<style.*?</style>|(?<=<g) id="[^"]*"| xmlns\S*="[^"]*"', "", svg)
    svg = re.sub(r"#0000(0[1-9]|9\d)\b", r"var(--c\1)", svg)
    svg = re.sub(r"font-family: [^;\"]*;?", "", svg)
    return Markup(re.sub(r"\s+", " ", re.sub(r"(?<=\.\d\d)\d{4}\b(?![^<]*</text)", "", svg)))
