"""What was predicted beside the truth: confusion matrices, or points for a regression."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from knnlab.reports.analysis import Analysis
from knnlab.reports.figures.canvas import label, look, room_for, sheet
from knnlab.reports.figures.convergence import typical_cell, typical_k
from knnlab.reports.results import Results

_MOST_CLASSES, _MOST_WRITTEN, _MOST_ENGINES = 30, 12, 8


def _shown_engines(results: Results, dataset: str) -> list[str]:
    """With many datasets only the baseline and its best rival, as each panel takes time to draw."""
    runs, measure = results.runs, results.runs.measure(dataset)
    rivals = [engine for engine in runs.engines if engine != runs.baseline]
    if not results.has_many_datasets:
        return list(runs.engines)[:_MOST_ENGINES]
    best = measure.best_of([runs.mean(dataset, engine, measure.score.name) for engine in rivals])
    return [runs.baseline, *(rivals[place] for place in best[:1])]


def _typical_rows(results: Results, frame: str, dataset: str) -> dict[str, pd.DataFrame]:
    """The rows of one cell for each engine that is shown."""
    runs = results.runs
    rows = results.part(frame, dataset, metric=runs.metrics[0], k=typical_k(results))
    found = {}
    for engine in _shown_engines(results, dataset) if len(rows) else ():
        own, counts = rows[rows["engine"] == engine], runs.engines[engine]
        found[engine] = own[own["iterations"].isin(counts[:1])] if counts[0] else own
    return found


def _panel_title(results: Results, engine: str) -> str:
    """An engine's name, with its cell on a second line if it has one."""
    if not results.uses_neighbours(engine):
        return label(engine, 26)
    iterations = results.own_iterations[engine][0]
    cell = typical_cell(results) + (f", {iterations} iter." if iterations else "")
    return f"{label(engine, 26)}\n{cell}"


def _on_engines(results: Results) -> str:
    if results.has_many_datasets and len(results.runs.engines) > 2:
        return " The baseline and its best rival are shown."
    if len(results.runs.engines) > _MOST_ENGINES:
        return f" The first {_MOST_ENGINES} engines are shown."
    return ""


def _draw_matrix(axes: Axes, rows: pd.DataFrame, classes: list[str]) -> None:
    places = {name: place for place, name in enumerate(classes)}
    counts, tested = np.zeros((len(classes), len(classes))), np.zeros(len(classes))
    for actual, predicted, count in rows[["actual", "predicted", "count"]].to_numpy():
        if actual in places:
            tested[places[actual]] += count
            if predicted in places:
                counts[places[actual], places[predicted]] += count
    rates = 100 * counts / np.maximum(tested, 1)[:, None]
    edges = np.arange(len(classes) + 1) - 0.5
    axes.pcolormesh(edges, edges, rates, cmap="Blues", vmin=0, vmax=100)
    axes.set_ylim(edges[-1], edges[0])
    for row, column in np.argwhere(rates >= 0.5) if len(classes) <= _MOST_WRITTEN else ():
        colour = "white" if rates[row, column] > 55 else "black"
        axes.text(column, row, f"{rates[row, column]:.0f}", ha="center", va="center", color=colour)


def confusion(analysis: Analysis, dataset: str) -> tuple[Figure, str] | None:
    results, sizes = analysis.results, analysis.results.datasets[dataset]["class_counts"]
    by_engine = _typical_rows(results, "confusion", dataset)
    if not by_engine or not sizes:
        return None
    largest = set(sorted(sizes, key=sizes.get, reverse=True)[:_MOST_CLASSES])
    classes = [name for name in sizes if name in largest]
    names = [label(name, 18) for name in classes]
    side, room = min(max(2.1, 0.3 * len(classes)), 4.6), room_for(names)
    upright, columns = room < side / len(classes), 4 if side < 2.5 else 2
    title = f"Confusion on {label(dataset)}, % of each actual class"
    margins = (room + 0.55, 0.55 if upright else 0.75 * room + 0.55)
    figure, panels = sheet(
        title, len(by_engine), columns, (), (side, side), margins, gap=0.25, above=0.45
    )
    for place, (axes, (engine, rows)) in enumerate(zip(panels, by_engine.items(), strict=True)):
        _draw_matrix(axes, rows, classes)
        slant, side_of_tick = (0, "center") if upright else (45, "right")
        axes.set_xticks(range(len(classes)), names, rotation=slant, ha=side_of_tick)
        axes.set(title=_panel_title(results, engine), xlabel="Predicted")
        if place % columns:
            axes.set_yticks([])
        else:
            axes.set_yticks(range(len(classes)), names)
            axes.set_ylabel("Actual")
    caption = f"Where the test rows of each class of {dataset} went, over all splits. "
    caption += "Darker is more, and the diagonal is correct."
    if len(sizes) > _MOST_CLASSES:
        caption += f" The {_MOST_CLASSES} largest classes are shown."
    return figure, caption + _on_engines(results)


def against_true(analysis: Analysis, dataset: str) -> tuple[Figure, str] | None:
    results = analysis.results
    by_engine = _typical_rows(results, "predictions", dataset)
    if not by_engine:
        return None
    values = results.part("predictions", dataset)[["actual", "predicted"]].to_numpy(float)
    margin = 0.04 * (np.ptp(values) or abs(values.max()) or 1)
    ends, names = (values.min() - margin, values.max() + margin), list(results.runs.engines)
    target, columns = label(results.datasets[dataset]["label"], 20), 2 if len(by_engine) == 4 else 3
    title = f"Predicted against true values on {label(dataset)}"
    figure, panels = sheet(
        title, len(by_engine), columns, (), (2.6, 2.6), (0.95, 0.55), gap=0.25, above=0.45
    )
    for place, (axes, (engine, rows)) in enumerate(zip(panels, by_engine.items(), strict=True)):
        colour = look(names.index(engine))["color"]
        axes.plot(ends, ends, color="#555555", linewidth=0.9)
        axes.plot(rows["actual"], rows["predicted"], "o", color=colour, alpha=0.4, mew=0)
        axes.set(xlim=ends, ylim=ends, aspect="equal", anchor="W", xlabel=f"True {target}")
        axes.set_title(_panel_title(results, engine))
        for axis in axes.xaxis, axes.yaxis:
            axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        if place % columns:
            axes.tick_params(labelleft=False)
        else:
            axes.set_ylabel(f"Predicted {target}")
    caption = (
        f"Test rows of {dataset}, or a sample of them. A point on the line is predicted exactly."
    )
    return figure, caption + _on_engines(results)
