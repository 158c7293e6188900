"""Figures of counts: confusion matrices and how often features were kept."""

import numpy as np
from matplotlib.figure import Figure

from knnlab.reports.figures.canvas import key, label, look, room_for, sheet
from knnlab.reports.figures.convergence import typical_k
from knnlab.reports.findings import Findings
from knnlab.reports.tables import mean_weights

_MOST_CLASSES, _MOST_WRITTEN, _MOST_ENGINES = 30, 12, 8


def confusion(findings: Findings, dataset: str) -> tuple[Figure, str]:
    results = findings.results
    metric, k = results.runs.metrics[0], typical_k(results)
    sizes = results.datasets[dataset]["class_counts"]
    largest = set(sorted(sizes, key=sizes.get, reverse=True)[:_MOST_CLASSES])
    classes = [name for name in sizes if name in largest]
    names, engines = (
        [label(name, 18) for name in classes],
        list(results.runs.engines)[:_MOST_ENGINES],
    )
    side, room = min(max(2.1, 0.3 * len(classes)), 4.6), room_for(names)
    upright = room < side / len(classes)
    columns = 4 if side < 2.5 else 2
    title = f"Confusion on {label(dataset)}, % of each actual class ({metric.title()}, k = {k})"
    margins = (room + 0.5, 0.7 if upright else 0.75 * room + 0.7)
    figure, panels = sheet(
        title, len(engines), columns, size=(side, side), margins=margins, gap=0.25
    )
    cell = {"dataset": dataset, "metric": metric, "k": k}
    places = {name: place for place, name in enumerate(classes)}
    for place, (axes, engine) in enumerate(zip(panels, engines, strict=True)):
        iterations = results.runs.engines[engine][0]
        own = results.part("confusion", **cell, engine=engine, iterations=iterations)
        counts, tested = np.zeros((len(classes), len(classes))), np.zeros(len(classes))
        for actual, predicted, count in own[["actual", "predicted", "count"]].to_numpy():
            if actual in places:
                tested[places[actual]] += count
                if predicted in places:
                    counts[places[actual], places[predicted]] = count
        rates = 100 * counts / np.maximum(tested, 1)[:, None]
        edges = np.arange(len(classes) + 1) - 0.5
        axes.pcolormesh(edges, edges, rates, cmap="Blues", vmin=0, vmax=100)
        for row, column in np.argwhere(rates >= 0.5) if len(classes) <= _MOST_WRITTEN else ():
            colour = "white" if rates[row, column] > 55 else "black"
            axes.text(
                column, row, f"{rates[row, column]:.0f}", ha="center", va="center", color=colour
            )
        slant, side_of_tick = (0, "center") if upright else (45, "right")
        axes.set_xticks(range(len(classes)), names, rotation=slant, ha=side_of_tick)
        axes.set(ylim=(edges[-1], edges[0]), xlabel="Predicted")
        axes.set_title(label(engine, 26) + (f"\n{iterations} iterations" if iterations else ""))
        if place % columns:
            axes.set_yticks([])
        else:
            axes.set_yticks(range(len(classes)), names)
            axes.set_ylabel("Actual")
    caption = (
        f"Where the test rows of each class of {dataset} went, over all splits. Darker is more, "
        "and the diagonal is correct."
    )
    if len(sizes) > _MOST_CLASSES:
        caption += f" The {_MOST_CLASSES} largest classes are shown."
    if len(results.runs.engines) > _MOST_ENGINES:
        caption += f" The first {_MOST_ENGINES} engines are shown."
    return figure, caption


def feature_frequency(findings: Findings, dataset: str) -> tuple[Figure, str] | None:
    results = findings.results
    if "features" not in results.frames:
        return None
    weights = mean_weights(results, dataset)
    names = [label(name) for name in weights.index]
    styles = [
        {**look(list(results.runs.engines).index(name)), "linestyle": "", "markersize": 5.5}
        for name in weights
    ]
    legend = [key(name, **style) for name, style in zip(weights, styles, strict=True)]
    size, margins = (4.4, max(1.2, 0.21 * len(names))), (room_for(names) + 0.35, 0.55)
    figure, (axes,) = sheet(f"Features kept on {label(dataset)}", 1, 1, legend, size, margins)
    for name, style in zip(weights, styles, strict=True):
        axes.plot(weights[name], range(len(names)), **style, alpha=0.85)
    axes.set_yticks(range(len(names)), names)
    axes.set(xlim=(-3, 103), ylim=(len(names) - 0.4, -0.6))
    axes.set_xlabel("Searches that kept it, or its mean weight (%)")
    axes.grid()
    return figure, (
        f"The {len(names)} features of {dataset} that the searches kept most often, "
        "over all splits and cells."
    )
