"""How packs shrink and searches improve, iteration by iteration."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from knnlab.parsing.values import AUTO, K
from knnlab.reports.figures.canvas import key, label, look, sheet
from knnlab.reports.findings import Findings
from knnlab.reports.results import Results

_FLOOR = -18  # where a width of zero is drawn


def digits(widths: Any) -> np.ndarray:
    return np.log10(np.maximum(np.asarray(widths, float), 10.0**_FLOOR))


def mark_widths(axes: Axes) -> None:
    """A y axis for `digits` of a pack's width."""
    axes.set_ylim(_FLOOR - 1, 1.5)
    axes.set_yticks([0, -5, -10, -15, _FLOOR], ["1", "1e-5", "1e-10", "1e-15", "0"])
    axes.grid(axis="y")
    axes.axhline(np.log10(np.finfo(float).eps), color="#777777", linewidth=0.8)
    axes.set_ylabel("Pack width / position")
    axes.text(
        1, 0.18, "float64 limit", transform=axes.transAxes, ha="right", color="#555555", size=8
    )


def typical_k(results: Results) -> K:
    """The k that figures of a single cell show. It is fixed, so that it is not the luckiest."""
    ks = results.runs.fixed_ks
    return min(ks, key=lambda k: abs(k - 5)) if ks else AUTO


def _longest(results: Results, curves: pd.DataFrame, title: str) -> tuple[Figure, Axes]:
    """A line for each engine, from its run with the most iterations."""
    names = list(results.runs.engines)
    longest = curves[
        curves["iterations"] == curves.groupby("engine")["iterations"].transform("max")
    ]
    legend = [key(name, **look(names.index(name))) for name in dict.fromkeys(longest["engine"])]
    figure, (axes,) = sheet(title, 1, 1, legend, margins=(0.8, 0.55))
    for engine, rows in longest.groupby("engine", sort=False):
        axes.plot(rows["iteration"], rows["median"], **look(names.index(engine)), markevery=4)
    axes.set_xlabel("Iteration")
    axes.locator_params("x", integer=True)
    return figure, axes


def pack_width(findings: Findings, dataset: str) -> tuple[Figure, str] | None:
    results = findings.results
    metric = results.runs.metrics[0]
    curves = results.part("curves", dataset=dataset, metric=metric, measure="width")
    if curves.empty:
        return None
    title = f"How the pack shrinks during a hunt on {label(dataset)}"
    figure, axes = _longest(results, curves.assign(median=digits(curves["median"])), title)
    mark_widths(axes)
    axes.set(title=metric.title())
    return figure, (
        f"The pack's range relative to its position, in each engine's longest hunt on {dataset} "
        "(median over splits of the first hunt). "
        "Below the float64 limit all wolves stand on one point."
    )


def fitness(findings: Findings, dataset: str) -> tuple[Figure, str] | None:
    results = findings.results
    metric, k = results.runs.metrics[0], typical_k(results)
    curves = results.part("curves", dataset=dataset, metric=metric, k=k, measure="fitness")
    if curves.empty:
        return None
    figure, axes = _longest(
        results, curves, f"How the feature search converges on {label(dataset)}"
    )
    axes.set(ylabel="Best fitness (lower is better)", title=f"{metric.title()}, k = {k}")
    axes.grid(axis="y")
    return figure, (
        f"The best fitness so far on the training rows of {dataset} (median over splits): "
        "0.99 × error + 0.01 × share of features kept. "
        "A lower fitness need not mean a better held-out score."
    )
