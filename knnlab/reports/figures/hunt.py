"""One hunt, step by step, under the readings that score worst and best."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from knnlab.reports.analysis import Analysis
from knnlab.reports.figures.canvas import COLOURS, key, label, sheet

_PREY: dict[str, Any] = {
    "marker": "*",
    "markersize": 15,
    "color": "black",
    "markeredgecolor": "white",
}
_ALPHA: dict[str, Any] = {
    "marker": "o",
    "markersize": 17,
    "color": "#D00000",
    "fillstyle": "none",
    "mew": 1.6,
}
_START: dict[str, Any] = {"marker": "o", "markersize": 3, "color": "#c8c8c8"}
_MARKERS, _MOST_NAMED = "os^Dv<>", 7


def _of_class(place: int) -> dict:
    colours = [COLOURS[0], COLOURS[1], COLOURS[3], COLOURS[2], *COLOURS[4:]]
    return {"marker": _MARKERS[place % len(_MARKERS)], "color": colours[place % len(colours)]}


def _draw_step(axes: Axes, positions: pd.DataFrame, iteration: int, classes: list[str]) -> None:
    def draw(rows: pd.DataFrame, style: dict) -> None:
        axes.plot(rows["x"], rows["y"], linestyle="", **style)

    now = positions[positions["iteration"] == iteration]
    draw(positions[(positions["iteration"] == 0) & (positions["role"] == "wolf")], _START)
    for place, name in enumerate(classes):
        draw(now[(now["role"] == "wolf") & (now["actual"] == name)], _of_class(place))
    draw(now[now["role"] == "alpha"], _ALPHA)
    draw(now[now["role"] == "prey"], _PREY)
    axes.margins(0.12)
    for axis in axes.xaxis, axes.yaxis:
        axis.set_major_locator(MaxNLocator(3, steps=[1, 2, 5, 10]))


def _outcome(positions: pd.DataFrame) -> str:
    """Where α ends: "far" is more than the spread that the pack began with."""
    began = positions[(positions["iteration"] == 0) & (positions["role"] == "wolf")][["x", "y"]]
    ends = positions[positions["role"] != "wolf"].groupby("role")[["x", "y"]].last()
    if np.hypot(*(ends.max() - ends.min())) > np.hypot(*began.std()):
        return "α ends far from the prey, so its vote is luck"
    return "α ends at the prey"


def hunt(analysis: Analysis, dataset: str) -> tuple[Figure, str] | None:
    runs = analysis.runs
    positions = analysis.part("hunt", dataset)
    if positions.empty:
        return None
    means = {
        engine: runs.mean(dataset, engine, "accuracy") for engine in positions["engine"].unique()
    }
    ranked = sorted(means, key=means.__getitem__)
    engines, steps = [ranked[0], ranked[-1]], sorted(positions["iteration"].unique())[:6]
    classes, first = list(positions["actual"].unique()), positions.iloc[0]
    legend = [
        key(name, linestyle="", **_of_class(i)) for i, name in enumerate(classes[:_MOST_NAMED])
    ]
    for name, style in ("where they began", _START), ("the prey", _PREY), ("the leader α", _ALPHA):
        legend.append(
            key(name, linestyle="", **style | {"markersize": min(style["markersize"], 11)})
        )
    title = f"One hunt on {label(dataset)}: each training row is a wolf"
    figure, panels = sheet(
        title, 2 * len(steps), len(steps), legend, (1.9, 1.7), (0.75, 0.55), 0.5, above=0.6
    )
    for row, engine in enumerate(engines):
        own, line = (
            positions[positions["engine"] == engine],
            panels[row * len(steps) :][: len(steps)],
        )
        for axes, step in zip(line, steps, strict=True):
            _draw_step(axes, own, step, classes)
            axes.set(title=f"after iteration {step}" if step else "at the start")
            axes.set_xlabel(label(first["x_feature"], 22))
        line[0].set_ylabel(label(first["y_feature"], 22))
        heading = f"{label(engine)} ({means[engine]:.0f}% correct): {_outcome(own)}"
        line[0].text(0, 1.17, heading, transform=line[0].transAxes, size=10.5, weight="bold")
    return figure, (
        f"One hunt on two features of {dataset}, with the same random numbers for both readings. "
        "The prey is the row to classify, and each wolf has the colour of its class. "
        "The leader α decides the vote. Each panel has its own scale. "
        "The percentages are the engines' mean accuracies in the study."
    )
