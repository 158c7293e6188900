"""Accuracy against k, and against iterations."""

from collections.abc import Iterable
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from knnlab.reports.figures.canvas import key, label, log_ticks, look, sheet
from knnlab.reports.figures.convergence import digits, mark_widths
from knnlab.reports.findings import Findings
from knnlab.reports.results import Results
from knnlab.reports.runs import Iterations, K
from knnlab.reports.statistics import corrected_t

_MOST_TABLES = 4
_CELL: dict[str, Any] = {
    "color": "black",
    "marker": "*",
    "markersize": 10,
    "linestyle": "",
    "zorder": 5,
}
_LEVEL: dict[str, Any] = {"color": "black", "linewidth": 0.9, "linestyle": (0, (5, 2)), "zorder": 4}
_INTERVALS = "the 95% interval of the mean, corrected for overlapping splits"


def _draw(
    axes: Axes, x: np.ndarray, scores: np.ndarray, ratio: float, series: int, joined: bool
) -> None:
    """Means of scores (x, splits) with their intervals, as a line or as separate points."""
    mean, low, high, _ = corrected_t(scores, ratio)
    low, high = (np.where(np.isnan(end), mean, end).clip(0, 100) for end in (low, high))
    style = look(series)
    if joined:
        axes.fill_between(x, low, high, color=style["color"], alpha=0.13, linewidth=0)
        axes.plot(x, mean, **style, markevery=-(-len(x) // 30))
    else:
        axes.vlines(x, low, high, color=style["color"])
        axes.plot(x, mean, **{**style, "linestyle": "", "markersize": 6})


def _common_scale(panels: list[Axes], columns: int) -> None:
    low, high = min(axes.dataLim.y0 for axes in panels), max(axes.dataLim.y1 for axes in panels)
    margin = max(0.04 * (high - low), 0.3)
    for place, axes in enumerate(panels):
        axes.set_ylim(low - margin, high + margin)
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.grid(axis="y")
        if place % columns:
            axes.tick_params(labelleft=False)
        else:
            axes.set_ylabel("Accuracy (%)")


def _metric_title(results: Results, metric: str, engines: Iterable[str]) -> str:
    return metric.title() + ("†" if any(results.is_signed(e, metric) for e in engines) else "")


def _legend(results: Results, counts: list[Iterations]) -> list:
    drawn = {name for iterations in counts for name in results.runs.engines_at(iterations)}
    signed = {name for name in drawn for m in results.runs.metrics if results.is_signed(name, m)}
    return [
        key(label(name) + (" (†: signed sum)" if name in signed else ""), **look(series))
        for series, name in enumerate(results.runs.engines)
        if name in drawn
    ]


def _mark_published(axes: Axes, claims: pd.DataFrame, joined: bool, ks: list[K]) -> None:
    for claim in claims.itertuples():
        if claim.statistic != "cell":
            axes.axhline(claim.published, **_LEVEL)
        elif claim.k in ks:
            axes.plot(claim.k if joined else ks.index(claim.k), claim.published, **_CELL)


def against_k(findings: Findings, dataset: str) -> tuple[Figure, str]:
    results, runs = findings.results, findings.results.runs
    names, counts = list(runs.engines), results.iterations[:_MOST_TABLES]
    joined = len(runs.fixed_ks) > 2
    claims = findings.claims[findings.claims["dataset"] == dataset].drop_duplicates("figure")
    legend = _legend(results, counts)
    if (claims["statistic"] == "cell").any():
        legend.append(key("published cell", **_CELL))
    if (claims["statistic"] != "cell").any():
        legend.append(key("published lowest or highest", **_LEVEL))
    columns = len(counts) if len(counts) > 1 else min(3, len(runs.metrics))
    settings = list(product(runs.metrics, enumerate(counts, 1)))
    size = (2.3, 2.0) if columns > 2 else (3.4, 2.4)
    title = f"Accuracy against k on {label(dataset)}"
    figure, panels = sheet(title, len(settings), columns, legend, size, gap=0.2)
    for axes, (metric, (number, iterations)) in zip(panels, settings, strict=True):
        for engine in runs.engines_at(iterations):
            series = names.index(engine)
            aside = 0.6 * ((series + 0.5) / len(names) - 0.5)
            x = np.array(runs.fixed_ks) if joined else np.arange(len(runs.ks)) + aside
            scores = runs.cells(dataset, engine, metric, iterations)[: len(x)]
            _draw(axes, x, scores, results.test_to_train(dataset), series, joined)
        here = claims[claims["metric"] == metric]
        title = _metric_title(results, metric, runs.engines_at(iterations))
        if iterations:
            here = here[here["iterations"].fillna(iterations) == iterations]
            title += f", {iterations} {'iter.' if columns > 2 else 'iterations'}"
        _mark_published(axes, here, joined, runs.ks)
        if joined:
            axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]))
        else:
            axes.set_xticks(range(len(runs.ks)), [str(k) for k in runs.ks])
            axes.set_xlim(-0.5, len(runs.ks) - 0.5)
        axes.set(title=f"Table {number}: {title}" if len(counts) > 1 else title, xlabel="k")
    _common_scale(panels, columns)
    marks = "Bands" if joined else "Bars"
    caption = f"Mean held-out accuracy on {dataset} for each k. {marks} show {_INTERVALS}."
    if len(results.iterations) > _MOST_TABLES:
        caption += f" The first {_MOST_TABLES} tables are shown."
    return figure, caption


def against_iterations(findings: Findings, dataset: str) -> tuple[Figure, str] | None:
    results = findings.results
    if all(len(counts) < 2 for counts in results.runs.engines.values()):
        return None
    first = results.runs.metrics[0]
    widths = results.part("curves", dataset=dataset, metric=first, measure="width")
    count = len(results.runs.metrics) + bool(len(widths))
    title = f"Accuracy against iterations on {label(dataset)}"
    size = (2.8, 2.4) if count > 2 else (3.4, 2.4)
    legend = _legend(results, results.iterations)
    figure, panels = sheet(title, count, 3, legend, size, margins=(0.75, 0.55), gap=0.8)
    ratio = results.test_to_train(dataset)
    for axes, metric in zip(panels, results.runs.metrics, strict=False):
        for series, (engine, counts) in enumerate(results.runs.engines.items()):
            x = sorted(filter(None, results.iterations if counts == [None] else counts))
            scores = np.array(
                [results.runs.cells(dataset, engine, metric, i).mean(axis=0) for i in x]
            )
            _draw(axes, np.array(x), scores, ratio, series, len(x) > 1)
        axes.set_title(_metric_title(results, metric, results.runs.engines))
    _common_scale(panels[: len(results.runs.metrics)], 1)
    caption = f"Mean accuracy on {dataset} over all k. Bands show {_INTERVALS}."
    if len(widths):
        ends = widths[widths["iteration"] == widths["iterations"]].sort_values("iterations")
        for engine, rows in ends.groupby("engine", sort=False):
            style = look(list(results.runs.engines).index(engine))
            panels[-1].plot(rows["iterations"], digits(rows["median"]), **style)
        mark_widths(panels[-1])
        panels[-1].set_title(f"Pack after the hunt, {first.title()}")
        caption += (
            " The last panel shows how wide the pack still is after a hunt (median over splits)."
        )
    for axes in panels:
        log_ticks(axes, results.config["iterations"])
        axes.set_xlabel("Iterations (log scale)")
    return figure, caption
