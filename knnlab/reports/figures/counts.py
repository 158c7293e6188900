"""Figures of counts: confusion matrices and how often features were kept."""

import numpy as np
from matplotlib.figure import Figure

from knnlab.reports.figures.canvas import key, label, look, room_for, sheet
from knnlab.reports.figures.convergence import typical_k
from knnlab.reports.findings import Findings
from knnlab.reports.results import k_label
from knnlab.reports.tables import feature_shares

_MOST_CLASSES, _MOST_WRITTEN, _MOST_ENGINES = 30, 12, 8


def confusion(findings: Findings, dataset: str) -> tuple[Figure, str]:
    results = findings.results
    metric, k, sizes = (
        results.metrics[0],
        typical_k(results),
        results.datasets[dataset]["class_counts"],
    )
    largest = set(sorted(sizes, key=sizes.get, reverse=True)[:_MOST_CLASSES])
    classes = [name for name in sizes if name in largest]
    names, engines = [label(name, 18) for name in classes], list(results.engines)[:_MOST_ENGINES]
    side, room = min(max(2.1, 0.3 * len(classes)), 4.6), room_for(names)
    upright = room < side / len(classes)
    columns = 4 if side < 2.5 else 2
    title = (
        f"Confusion on {label(dataset)}, % of each actual class ({metric.title()}, "
        f"k = {k_label(k)})"
    )
    margins = (room + 0.5, 0.7 if upright else 0.75 * room + 0.7)
    figure, panels = sheet(
        title, len(engines), columns, size=(side, side), margins=margins, gap=0.25
    )
    rows = results.part("confusion", dataset=dataset, metric=metric, k=k)
    places = {name: place for place, name in enumerate(classes)}
    for place, (axes, engine) in enumerate(zip(panels, engines, strict=True)):
        iterations = results.engines[engine][0]
        own = rows[(rows["engine"] == engine) & (rows["iterations"] == iterations)]
        counts, tested = np.zeros((len(classes), len(classes))), np.zeros(len(classes))
        for actual, predicted, count in zip(
            own["actual"], own["predicted"], own["count"], strict=True
        ):
            if actual in places:
                tested[places[actual]] += count
                if predicted in places:
                    counts[places[actual], places[predicted]] = count
        shares = 100 * counts / np.maximum(tested, 1)[:, None]
        edges = np.arange(len(classes) + 1) - 0.5
        axes.pcolormesh(edges, edges, shares, cmap="Blues", vmin=0, vmax=100)
        for row, column in np.argwhere(shares >= 0.5) if len(classes) <= _MOST_WRITTEN else ():
            colour = "white" if shares[row, column] > 55 else "black"
            axes.text(
                column, row, f"{shares[row, column]:.0f}", ha="center", va="center", color=colour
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
    caption += f" The {_MOST_CLASSES} largest classes are shown." * (len(sizes) > _MOST_CLASSES)
    return figure, caption + f" The first {_MOST_ENGINES} engines are shown." * (
        len(results.engines) > _MOST_ENGINES
    )


def feature_frequency(findings: Findings, dataset: str) -> tuple[Figure, str] | None:
    results = findings.results
    if "features" not in results.frames:
        return None
    shares = feature_shares(results, dataset)
    names = [label(name) for name in shares.index]
    styles = [
        {**look(list(results.engines).index(name)), "linestyle": "", "markersize": 5.5}
        for name in shares
    ]
    legend = [key(name, **style) for name, style in zip(shares, styles, strict=True)]
    size, margins = (4.4, max(1.2, 0.21 * len(names))), (room_for(names) + 0.35, 0.55)
    figure, (axes,) = sheet(f"Features kept on {label(dataset)}", 1, 1, legend, size, margins)
    for name, style in zip(shares, styles, strict=True):
        axes.plot(shares[name], range(len(names)), **style, alpha=0.85)
    axes.set_yticks(range(len(names)), names)
    axes.set(
        xlim=(-3, 103),
        ylim=(len(names) - 0.4, -0.6),
        xlabel="Searches that kept it, or its mean weight (%)",
    )
    axes.grid()
    return (
        figure,
        f"The {len(names)} features of {dataset} that the searches kept most often, "
        "over all splits and cells.",
    )
