"""How often searches kept each feature, and how much weight engines gave it."""

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.figure import Figure

from knnlab.reports.analysis import Analysis
from knnlab.reports.figures.canvas import aside, key, label, look, room_for, sheet
from knnlab.reports.tables.features import graded_engines, mean_weights

_LINE = 0.2  # inches for each feature
_MOST_BARS = 3  # for one feature
_OVER_ALL = "over all splits and cells"


def _bars(analysis: Analysis, weights: pd.DataFrame, title: str, axis: str) -> Figure:
    """A bar for each feature and engine."""
    names, count = [label(name) for name in weights.index], len(weights.columns)
    colours = {e: look(list(analysis.runs.engines).index(e))["color"] for e in weights}
    legend = [key(engine, color=colour, linewidth=6) for engine, colour in colours.items()]
    size = 4.4, max(1.0, max(_LINE, 0.08 * count) * len(names))
    figure, (axes,) = sheet(title, 1, 1, legend, size, (room_for(names) + 0.35, 0.55), above=0.1)
    for place, (engine, colour) in enumerate(colours.items()):
        heights = np.arange(len(names)) + 0.8 * aside(place, count)
        axes.barh(heights, weights[engine], 0.8 / count, color=colour)
    axes.set_yticks(range(len(names)), names)
    axes.set(ylim=(len(names) - 0.4, -0.6), xlabel=axis)
    axes.grid(axis="x")
    return figure


def _squares(kept: pd.DataFrame, title: str) -> Figure:
    """A square for each feature and search, darker the more often it was kept."""
    names, engines = [label(name) for name in kept.index], [label(e, 24) for e in kept]
    shades = colormaps["Blues"]
    legend = [
        key(name, marker="s", markersize=10, linestyle="", color=shades(part), mec="#999999")
        for name, part in [("never", 0.0), ("half the time", 0.5), ("always", 1.0)]
    ]
    size = 0.5 * len(engines), max(1.0, _LINE * len(names))
    margins = max(room_for(names) + 0.35, 0.8), 0.6 * room_for(engines) + 0.35
    figure, (axes,) = sheet(title, 1, 1, legend, size, margins, above=0.1)
    axes.pcolormesh(kept.to_numpy(), cmap=shades, vmin=0, vmax=100, edgecolor="white", lw=1)
    axes.set_xticks(np.arange(len(engines)) + 0.5, engines, rotation=35, ha="right")
    axes.set_yticks(np.arange(len(names)) + 0.5, names)
    axes.invert_yaxis()
    return figure


def frequency(analysis: Analysis, dataset: str) -> tuple[Figure, str] | None:
    graded = graded_engines(analysis, dataset)
    kept = mean_weights(analysis, dataset, [e for e in analysis.runs.engines if e not in graded])
    if kept.empty:
        return None
    title = f"Features kept on {label(dataset)}"
    caption = f"The {len(kept)} features of {dataset} that were kept most often, {_OVER_ALL}."
    if len(kept.columns) > _MOST_BARS:
        return _squares(kept, title), caption
    return _bars(analysis, kept, title, "Searches that kept it (%)"), caption


def importance(analysis: Analysis, dataset: str) -> tuple[Figure, str] | None:
    weights = mean_weights(analysis, dataset, graded_engines(analysis, dataset))
    if weights.empty:
        return None
    title = f"Feature importance on {label(dataset)}"
    caption = f"The {len(weights)} features of {dataset} that count most, {_OVER_ALL}."
    caption += " The methods paragraph says how each engine weighs them."
    return _bars(analysis, weights, title, "Mean weight or importance (%)"), caption
