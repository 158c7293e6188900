"""The look that all figures share. Panels are placed by hand, as a layout engine would draw
every figure twice."""

import io
from collections.abc import Sequence
from typing import Any

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.lines import Line2D

from knnlab.escape import printable

# Okabe and Ito's palette. Markers and dashes differ too, so that colour is never the only cue.
COLOURS = ("#0072B2", "#E69F00", "#CC79A7", "#009E73", "#D55E00", "#56B4E9", "#555555")
_MARKERS = "os^Dv<>Ph"
_DASHES = ((4, 2), (1, 1.6), (5, 1.5, 1, 1.5), (2, 3), (7, 3), (1, 1.2, 1, 4))
_OTHER_SCRIPTS = {"Noto Sans CJK JP", "Microsoft YaHei", "Malgun Gothic", "Arial Unicode MS"}
STYLE: Any = {
    "font.family": ["DejaVu Sans", *sorted(_OTHER_SCRIPTS.intersection(get_font_names()))],
    "font.size": 9,
    "text.parse_math": False,
    "text.usetex": False,
    "axes.titlesize": 9.5,
    "axes.titley": 1.0,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e4e4e4",
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "lines.markersize": 3.6,
    "pdf.fonttype": 42,
}
_CHARACTER = 0.072  # inches


def label(text: str, most: int = 32) -> str:
    text = printable(text)
    # Long names tend to differ at their ends.
    return text if len(text) <= most else text[: most // 2 - 1] + "…" + text[-(most // 2) :]


def room_for(labels: Sequence[str]) -> float:
    return _CHARACTER * max(map(len, labels))


def look(series: int) -> dict[str, Any]:
    return {
        "color": COLOURS[series % len(COLOURS)],
        "marker": _MARKERS[series % len(_MARKERS)],
        # Only the first line is solid, as it would hide any that it was drawn over.
        "linestyle": (0, _DASHES[(series - 1) % len(_DASHES)]) if series else "-",
    }


def aside(series: int, count: int) -> float:
    """How far to shift one of `count` series, within ±1/2, so that none hides another's marks."""
    return (series + 0.5) / count - 0.5


def key(name: str, **style: Any) -> tuple[Artist, str]:
    return Line2D([], [], **style), label(name, 48)


def sheet(
    title: str,
    panels: int,
    columns: int,
    legend: Sequence[tuple[Artist, str]] = (),
    size: tuple[float, float] = (3.4, 2.4),
    margins: tuple[float, float] = (0.65, 0.55),
    gap: float = 0.65,
    foot: float = 0,
    above: float = 0.3,
) -> tuple[Figure, list[Axes]]:
    """A titled grid of panels of `size` inches, with `margins` to the left of and below each,
    room `above` each, and `foot` more below the last row."""
    (left, below), columns = margins, min(columns, panels)
    rows = -(-panels // columns)
    width = max(6.4, left + columns * (size[0] + gap) - gap + 0.25, 0.095 * len(title) + 0.3)
    per_line = (
        max(1, int((width - 0.2) / (room_for([name for _, name in legend]) + 0.6))) if legend else 1
    )
    lines = -(-len(legend) // per_line)
    top = 0.45 + 0.21 * lines
    height = top + rows * (size[1] + below + above) + foot
    figure = Figure((width, height), dpi=130)
    figure.text(0.12 / width, 1 - 0.12 / height, title, va="top", size=12)
    if legend:
        handles, names = zip(*legend, strict=True)
        corner = (0.04 / width, 1 - 0.33 / height)
        figure.legend(
            handles, names, loc="upper left", bbox_to_anchor=corner, ncols=-(-len(legend) // lines)
        )
    wide = (width - left - 0.25 - (columns - 1) * gap) / columns
    axes = []
    for panel in range(panels):
        row, column = divmod(panel, columns)
        x = left + column * (wide + gap)
        y = height - top - (row + 1) * (size[1] + below + above) + below
        axes.append(figure.add_axes((x / width, y / height, wide / width, size[1] / height)))
    return figure, axes


def log_ticks(axes: Axes, values: Sequence[int]) -> None:
    """A logarithmic x axis, marked at those of `values` that have room."""
    axes.set_xscale("log")
    least = (max(values) / min(values)) ** 0.09
    ticks: list[int] = []
    for value in sorted(values):
        if not ticks or value / ticks[-1] > least:
            ticks.append(value)
    axes.set_xticks(ticks, [str(tick) for tick in ticks])
    axes.minorticks_off()


def render(figure: Figure) -> tuple[bytes, bytes]:
    """PNG and PDF, with no date in them, so that the same results give the same bytes."""
    png, pdf = io.BytesIO(), io.BytesIO()
    FigureCanvasAgg(figure).print_png(
        png, metadata={"Software": None}, pil_kwargs={"compress_level": 3}
    )
    figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
    return png.getvalue(), pdf.getvalue()
