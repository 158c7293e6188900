"""How packs shrink and searches improve, iteration by iteration."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from knnlab.core.records import CURVES
from knnlab.reports.analysis import Analysis
from knnlab.reports.figures.canvas import key, label, look, sheet

_MOST_PANELS = 48
_FITNESS = (
    "It is measured on training rows, so a lower fitness need not mean a better held-out score."
)
_FLOOR = -18  # where a width of zero is drawn


def digits(widths: Any) -> np.ndarray:
    return np.log10(np.maximum(np.asarray(widths, float), 10.0**_FLOOR))


def mark_widths(axes: Axes) -> None:
    """A y axis for `digits` of a pack's width."""
    axes.set_ylim(_FLOOR - 1, 1.5)
    axes.set_yticks([0, -5, -10, -15, _FLOOR], ["1", "1e-5", "1e-10", "1e-15", "0"])
    axes.grid(axis="y")
    axes.axhline(np.log10(np.finfo(float).eps), color="#777777", linewidth=0.8)
    axes.set_ylabel(CURVES["width"].title)
    axes.text(
        1, 0.18, "float64 limit", transform=axes.transAxes, ha="right", color="#555555", size=8
    )


def typical_cell(analysis: Analysis) -> str:
    return f"{analysis.runs.metrics[0].title()}, k = {analysis.typical_k}"


def _legend(analysis: Analysis, engines: Iterable[str]) -> list:
    drawn = set(engines)
    return [key(name, **look(i)) for i, name in enumerate(analysis.runs.engines) if name in drawn]


def _draw_longest(axes: Axes, analysis: Analysis, curves: pd.DataFrame) -> None:
    """A line for each engine, from its run with the most iterations."""
    names = list(analysis.runs.engines)
    for engine, rows in curves.groupby("engine", sort=False):
        counts = rows["iterations"].fillna(0)
        longest, series = rows[counts == counts.max()], names.index(engine)
        # Markers are staggered, so that lines that coincide can still be told apart.
        step = max(len(longest) // 5, 1)
        marked = series * step // len(names), step
        axes.plot(longest["iteration"], longest["median"], **look(series), markevery=marked)
    axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]))


def pack_width(analysis: Analysis, dataset: str) -> tuple[Figure, str] | None:
    metric = analysis.runs.metrics[0]
    curves = analysis.part("curves", dataset, metric=metric, measure="width")
    if curves.empty:
        return None
    title = f"How the pack shrinks during a hunt on {label(dataset)}"
    figure, (axes,) = sheet(title, 1, 1, _legend(analysis, curves["engine"]), margins=(0.8, 0.55))
    _draw_longest(axes, analysis, curves.assign(median=digits(curves["median"])))
    mark_widths(axes)
    axes.set(title=metric.title(), xlabel="Iteration")
    return figure, (
        f"The pack's range relative to its position, in each engine's longest hunt on {dataset} "
        "(median over splits of the first hunt). "
        "Below the float64 limit all wolves stand on one point."
    )


def _fitness_curves(analysis: Analysis, dataset: str) -> pd.DataFrame:
    metric, k = analysis.runs.metrics[0], analysis.typical_k
    return analysis.part("curves", dataset, metric=metric, k=k, measure="fitness")


def fitness(analysis: Analysis, dataset: str) -> tuple[Figure, str] | None:
    curves = _fitness_curves(analysis, dataset)
    if curves.empty or analysis.has_many_datasets:
        return None
    title = f"How the feature search converges on {label(dataset)}"
    figure, (axes,) = sheet(title, 1, 1, _legend(analysis, curves["engine"]), margins=(0.8, 0.55))
    _draw_longest(axes, analysis, curves)
    axes.set(xlabel="Iteration", ylabel=CURVES["fitness"].title, title=typical_cell(analysis))
    axes.grid(axis="y")
    return figure, f"The best fitness so far on {dataset} (median over splits). {_FITNESS}"


def fitness_grid(analysis: Analysis) -> tuple[Figure, str] | None:
    """A panel for each dataset."""
    found = {name: _fitness_curves(analysis, name) for name in analysis.datasets}
    found = {name: curves for name, curves in found.items() if len(curves)}
    if len(found) < 2:
        return None
    shown = dict(list(found.items())[:_MOST_PANELS])
    columns = 2 if len(shown) in (2, 4) else 3 if len(shown) <= 18 else 4
    legend = _legend(analysis, pd.concat(shown.values())["engine"])
    title = f"How the feature searches converge ({typical_cell(analysis)})"
    figure, panels = sheet(title, len(shown), columns, legend, (2.3, 1.3), (0.8, 0.3), 0.55, 0.25)
    for place, (axes, (dataset, curves)) in enumerate(zip(panels, shown.items(), strict=True)):
        _draw_longest(axes, analysis, curves)
        axes.set_title(label(dataset, 28))
        axes.yaxis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))
        axes.grid(axis="y")
        if place % columns == 0:
            axes.set_ylabel("Best fitness")
        if place >= len(shown) - columns:
            axes.set_xlabel("Iteration")
    caption = f"The best fitness so far on each dataset (median over splits). {_FITNESS}"
    if len(found) > len(shown):
        caption += f" The first {len(shown)} datasets are shown; curves.csv has all."
    return figure, caption
