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
from knnlab.reports.results import Results, k_label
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


def _share_scale(panels: list[Axes], columns: int) -> None:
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
    return metric.title() + "†" * any(results.is_signed(engine, metric) for engine in engines)


def _legend(results: Results, tables: list[int]) -> list:
    drawn = {name for iterations in tables for name in results.engines_at(iterations)}
    signed = {name for name in drawn for m in results.metrics if results.is_signed(name, m)}
    return [
        key(label(name) + " (†: signed sum)" * (name in signed), **look(series))
        for series, name in enumerate(results.engines)
        if name in drawn
    ]


def _mark_published(axes: Axes, claims: pd.DataFrame, joined: bool, ks: list[int]) -> None:
    for claim in claims.itertuples():
        if claim.statistic != "cell":
            axes.axhline(claim.published, **_LEVEL)
        elif claim.k in ks:
            axes.plot(claim.k if joined else ks.index(claim.k), claim.published, **_CELL)


def against_k(findings: Findings, dataset: str) -> tuple[Figure, str]:
    results, names = findings.results, list(findings.results.engines)
    tables = list(enumerate(results.tables, 1))[:_MOST_TABLES]
    joined = sum(map(bool, results.ks)) > 2
    rows = [row for row, k in enumerate(results.ks) if k or not joined]
    claims = findings.claims[findings.claims["dataset"] == dataset].drop_duplicates("figure")
    legend = _legend(results, results.tables[:_MOST_TABLES])
    legend += [key("published cell", **_CELL)] * bool((claims["statistic"] == "cell").any())
    legend += [key("published lowest or highest", **_LEVEL)] * bool(
        (claims["statistic"] != "cell").any()
    )
    columns = len(tables) if len(tables) > 1 else min(3, len(results.metrics))
    settings = list(product(results.metrics, tables))
    size = (2.3, 2.0) if columns > 2 else (3.4, 2.4)
    figure, panels = sheet(
        f"Accuracy against k on {label(dataset)}", len(settings), columns, legend, size, gap=0.2
    )
    ratio = results.test_to_train(dataset)
    for axes, (metric, (number, iterations)) in zip(panels, settings, strict=True):
        for engine in results.engines_at(iterations):
            series = names.index(engine)
            aside = 0.6 * ((series + 0.5) / len(names) - 0.5)
            x = np.array(results.ks)[rows] if joined else np.arange(len(rows)) + aside
            _draw(
                axes,
                x,
                results.cells(dataset, engine, metric, iterations)[rows],
                ratio,
                series,
                joined,
            )
        here = claims[
            (claims["metric"] == metric)
            & (claims["iterations"].isin([0, iterations]) | (not iterations))
        ]
        _mark_published(axes, here, joined, results.ks)
        if joined:
            axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]))
        else:
            axes.set_xticks(range(len(rows)), [k_label(k) for k in results.ks])
            axes.set_xlim(-0.5, len(rows) - 0.5)
        title = _metric_title(results, metric, results.engines_at(iterations))
        title += f", {iterations} {'iter.' if columns > 2 else 'iterations'}" * bool(iterations)
        axes.set(title=f"Table {number}: " * (len(tables) > 1) + title, xlabel="k")
    _share_scale(panels, columns)
    caption = (
        f"Mean held-out accuracy on {dataset} for each k. "
        f"{'Bands' if joined else 'Bars'} show {_INTERVALS}."
    )
    return figure, caption + f" The first {_MOST_TABLES} tables are shown." * (
        len(results.tables) > _MOST_TABLES
    )


def against_iterations(findings: Findings, dataset: str) -> tuple[Figure, str] | None:
    results = findings.results
    if all(len(counts) < 2 for counts in results.engines.values()):
        return None
    first = results.metrics[0]
    widths = results.part("curves", dataset=dataset, metric=first, measure="width")
    count = len(results.metrics) + bool(len(widths))
    title = f"Accuracy against iterations on {label(dataset)}"
    figure, panels = sheet(
        title,
        count,
        3,
        _legend(results, results.tables),
        (2.8, 2.4) if count > 2 else (3.4, 2.4),
        (0.75, 0.55),
        0.8,
    )
    ratio = results.test_to_train(dataset)
    for axes, metric in zip(panels, results.metrics, strict=False):
        for series, (engine, counts) in enumerate(results.engines.items()):
            x = sorted(results.tables if counts == [0] else counts)
            scores = np.array([results.cells(dataset, engine, metric, i).mean(axis=0) for i in x])
            _draw(axes, np.array(x), scores, ratio, series, len(x) > 1)
        axes.set_title(_metric_title(results, metric, results.engines))
    _share_scale(panels[: len(results.metrics)], 1)
    caption = f"Mean accuracy on {dataset} over all k. Bands show {_INTERVALS}."
    if len(widths):
        ends = widths[widths["iteration"] == widths["iterations"]].sort_values("iterations")
        for engine, rows in ends.groupby("engine", sort=False):
            panels[-1].plot(
                rows["iterations"],
                digits(rows["median"]),
                **look(list(results.engines).index(engine)),
            )
        mark_widths(panels[-1])
        panels[-1].set_title(f"Pack after the hunt, {first.title()}")
        caption += (
            " The last panel shows how wide the pack still is after a hunt (median over splits)."
        )
    for axes in panels:
        log_ticks(axes, results.tables)
        axes.set_xlabel("Iterations (log scale)")
    return figure, caption
