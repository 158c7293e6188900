"""How often searches kept each feature, and how much weight engines gave it."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from knnlab.reports.figures.canvas import aside, key, label, look, room_for, sheet
from knnlab.reports.findings import Findings
from knnlab.reports.results import Results
from knnlab.reports.tables.features import graded_engines, mean_weights


def _dots(results: Results, weights: pd.DataFrame, title: str) -> tuple[Figure, Axes]:
    """A line for each feature, and on it a mark for each engine."""
    names, engines = [label(name) for name in weights.index], list(results.runs.engines)
    styles = {e: {**look(engines.index(e)), "linestyle": "", "markersize": 5.5} for e in weights}
    legend = [key(engine, **style) for engine, style in styles.items()]
    size, margins = (4.4, max(1.2, 0.21 * len(names))), (room_for(names) + 0.35, 0.55)
    figure, (axes,) = sheet(title, 1, 1, legend, size, margins)
    for place, (engine, style) in enumerate(styles.items()):
        # Each engine is a little lower than the last, so that equal values do not hide each other.
        lower = 0.5 * aside(place, len(styles))
        axes.plot(weights[engine], [row + lower for row in range(len(names))], **style, alpha=0.85)
    axes.set_yticks(range(len(names)), names)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.grid()
    return figure, axes


def frequency(findings: Findings, dataset: str) -> tuple[Figure, str] | None:
    results = findings.results
    graded = graded_engines(results, dataset)
    weights = mean_weights(results, dataset, [e for e in results.runs.engines if e not in graded])
    if weights.empty:
        return None
    figure, axes = _dots(results, weights, f"Features kept on {label(dataset)}")
    axes.set(xlim=(-3, 103), xlabel="Searches that kept it (%)")
    return figure, (
        f"The {len(weights)} features of {dataset} that the searches kept most often, "
        "over all splits and cells."
    )


def importance(findings: Findings, dataset: str) -> tuple[Figure, str] | None:
    results = findings.results
    weights = mean_weights(results, dataset, graded_engines(results, dataset))
    if weights.empty:
        return None
    figure, axes = _dots(results, weights, f"Feature importance on {label(dataset)}")
    largest = weights.to_numpy().max() or 1
    axes.set(xlim=(-0.03 * largest, 1.05 * largest), xlabel="Mean weight or importance (%)")
    meanings = [f"{e} is {results.manifest['engines'][e]['about']}." for e in weights]
    caption = (
        f"The {len(weights)} features of {dataset} that count most, over all splits and cells."
    )
    return figure, " ".join([caption, *meanings])
