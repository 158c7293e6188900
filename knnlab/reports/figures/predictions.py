"""What was predicted beside the truth: confusion matrices, or points for a regression."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from knnlab.reports.analysis import Analysis
from knnlab.reports.figures.canvas import label, look, room_for, sheet
from knnlab.reports.figures.convergence import typical_cell
from knnlab.study.cell import Cell

_MOST_CLASSES, _MOST_WRITTEN, _MOST_ENGINES = 30, 12, 8


def _shown_engines(analysis: Analysis, dataset: str) -> list[str]:
    """With many datasets only the baseline and its best rival, as each panel takes time to draw."""
    runs, measure = analysis.runs, analysis.runs.measure(dataset)
    rivals = runs.rivals
    if not analysis.has_many_datasets:
        return list(runs.engines)[:_MOST_ENGINES]
    best = measure.best_of([runs.mean(dataset, engine) for engine in rivals])
    return [runs.baseline, *(rivals[place] for place in best[:1])]


def _typical_rows(analysis: Analysis, frame: str, dataset: str) -> dict[Cell, pd.DataFrame]:
    """The rows of one cell for each engine that is shown."""
    if analysis.part(frame, dataset).empty:
        return {}
    firsts = (analysis.runs.cells(dataset, e)[0] for e in _shown_engines(analysis, dataset))
    cells = (first._replace(k=analysis.typical_k) for first in firsts)
    return {cell: analysis.in_cell(frame, cell) for cell in cells}


def _panel_title(analysis: Analysis, cell: Cell) -> str:
    """An engine's name, with its cell on a second line if it has one."""
    if not analysis.uses_neighbours(cell.engine):
        return label(cell.engine, 26)
    where = analysis.own_parameters(cell).after(typical_cell(analysis))
    return f"{label(cell.engine, 26)}\n{where.replace('iterations', 'iter.')}"


def _on_engines(analysis: Analysis) -> str:
    if analysis.has_many_datasets and len(analysis.runs.engines) > 2:
        return " The baseline and its best rival are shown."
    if len(analysis.runs.engines) > _MOST_ENGINES:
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
    sizes = analysis.datasets[dataset].class_counts
    by_cell = _typical_rows(analysis, "confusion", dataset)
    if not by_cell or not sizes:
        return None
    largest = set(sorted(sizes, key=sizes.__getitem__, reverse=True)[:_MOST_CLASSES])
    classes = [name for name in sizes if name in largest]
    names = [label(name, 18) for name in classes]
    side, room = min(max(2.1, 0.3 * len(classes)), 4.6), room_for(names)
    upright, columns = room < side / len(classes), 4 if side < 2.5 else 2
    title = f"Confusion on {label(dataset)}, % of each actual class"
    margins = (room + 0.55, 0.55 if upright else 0.75 * room + 0.55)
    figure, panels = sheet(
        title, len(by_cell), columns, (), (side, side), margins, gap=0.25, above=0.45
    )
    for place, (axes, (cell, rows)) in enumerate(zip(panels, by_cell.items(), strict=True)):
        _draw_matrix(axes, rows, classes)
        slant, side_of_tick = (0, "center") if upright else (45, "right")
        axes.set_xticks(range(len(classes)), names, rotation=slant, ha=side_of_tick)
        axes.set(title=_panel_title(analysis, cell), xlabel="Predicted")
        if place % columns:
            axes.set_yticks([])
        else:
            axes.set_yticks(range(len(classes)), names)
            axes.set_ylabel("Actual")
    caption = f"Where the test rows of each class of {dataset} went, over all splits. "
    caption += "Darker is more, and the diagonal is correct."
    if len(sizes) > _MOST_CLASSES:
        caption += f" The {_MOST_CLASSES} largest classes are shown."
    return figure, caption + _on_engines(analysis)


def against_true(analysis: Analysis, dataset: str) -> tuple[Figure, str] | None:
    by_cell = _typical_rows(analysis, "predictions", dataset)
    if not by_cell:
        return None
    values = analysis.part("predictions", dataset)[["actual", "predicted"]].to_numpy(float)
    margin = 0.04 * (np.ptp(values) or abs(values.max()) or 1)
    ends, names = (values.min() - margin, values.max() + margin), list(analysis.runs.engines)
    target, columns = label(analysis.datasets[dataset].label, 20), 2 if len(by_cell) == 4 else 3
    title = f"Predicted against true values on {label(dataset)}"
    figure, panels = sheet(
        title, len(by_cell), columns, (), (2.6, 2.6), (0.95, 0.55), gap=0.25, above=0.45
    )
    for place, (axes, (cell, rows)) in enumerate(zip(panels, by_cell.items(), strict=True)):
        colour = look(names.index(cell.engine))["color"]
        axes.plot(ends, ends, color="#555555", linewidth=0.9)
        axes.plot(rows["actual"], rows["predicted"], "o", color=colour, alpha=0.4, mew=0)
        axes.set(xlim=ends, ylim=ends, aspect="equal", anchor="W", xlabel=f"True {target}")
        axes.set_title(_panel_title(analysis, cell))
        for axis in axes.xaxis, axes.yaxis:
            axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        if place % columns:
            axes.tick_params(labelleft=False)
        else:
            axes.set_ylabel(f"Predicted {target}")
    caption = (
        f"Test rows of {dataset}, or a sample of them. A point on the line is predicted exactly."
    )
    return figure, caption + _on_engines(analysis)
