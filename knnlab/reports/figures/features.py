"""How often searches kept each feature, and how much weight engines gave it."""

import numpy as np
from matplotlib import colormaps
from matplotlib.figure import Figure

from knnlab.reports.figures.canvas import aside, key, label, look, room_for, sheet
from knnlab.reports.findings import Findings
from knnlab.reports.tables.features import graded_engines, mean_weights

_LINE = 0.2  # inches for each feature


def frequency(findings: Findings, dataset: str) -> tuple[Figure, str] | None:
    """A square for each feature and search, darker the more often it was kept."""
    results = findings.results
    graded = graded_engines(results, dataset)
    kept = mean_weights(results, dataset, [e for e in results.runs.engines if e not in graded])
    if kept.empty:
        return None
    names, engines = [label(name) for name in kept.index], [label(e, 24) for e in kept]
    shades = colormaps["Blues"]
    legend = [
        key(name, marker="s", markersize=10, linestyle="", color=shades(part), mec="#999999")
        for name, part in [("never", 0.0), ("in half of the splits", 0.5), ("always", 1.0)]
    ]
    size = 0.5 * len(engines), max(1.0, _LINE * len(names))
    upright = room_for(engines) < 4 / len(engines)
    margins = max(room_for(names) + 0.35, 0.8), 0.4 if upright else 0.6 * room_for(engines) + 0.35
    title = f"Features kept on {label(dataset)}"
    figure, (axes,) = sheet(title, 1, 1, legend, size, margins, above=0.1)
    axes.pcolormesh(kept.to_numpy(), cmap=shades, vmin=0, vmax=100, edgecolor="white", lw=1)
    slant, side = (0, "center") if upright else (35, "right")
    axes.set_xticks(np.arange(len(engines)) + 0.5, engines, rotation=slant, ha=side)
    axes.set_yticks(np.arange(len(names)) + 0.5, names)
    axes.invert_yaxis()
    return figure, (
        f"The {len(names)} features of {dataset} that the searches kept most often, "
        "over all splits and cells."
    )


def importance(findings: Findings, dataset: str) -> tuple[Figure, str] | None:
    results, engines = findings.results, list(findings.results.runs.engines)
    weights = mean_weights(results, dataset, graded_engines(results, dataset))
    if weights.empty:
        return None
    names, count = [label(name) for name in weights.index], len(weights.columns)
    colours = {engine: look(engines.index(engine))["color"] for engine in weights}
    legend = [key(engine, color=colour, linewidth=6) for engine, colour in colours.items()]
    size = 4.4, max(1.0, max(_LINE, 0.08 * count) * len(names))
    title, margins = f"Feature importance on {label(dataset)}", (room_for(names) + 0.35, 0.55)
    figure, (axes,) = sheet(title, 1, 1, legend, size, margins, above=0.1)
    for place, (engine, colour) in enumerate(colours.items()):
        heights = np.arange(len(names)) + 0.8 * aside(place, count)
        axes.barh(heights, weights[engine], 0.8 / count, color=colour)
    axes.set_yticks(range(len(names)), names)
    axes.set(ylim=(len(names) - 0.4, -0.6), xlabel="Mean weight or importance (%)")
    axes.grid(axis="x")
    meanings = [f"{e} is {results.manifest['engines'][e]['about']}." for e in weights]
    caption = f"The {len(names)} features of {dataset} that count most, over all splits and cells."
    return figure, " ".join([caption, *meanings])
