"""The leading score against k, and against iterations."""

from collections.abc import Iterable
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from knnlab.options.values import K
from knnlab.reports.analysis import Analysis
from knnlab.reports.figures.canvas import aside, key, label, log_ticks, look, sheet
from knnlab.reports.figures.convergence import digits, mark_widths
from knnlab.stats.measure import Measure, capitalised
from knnlab.stats.statistics import Estimate
from knnlab.study.cell import Cell, Parameters

_MOST_TABLES, _MOST_BANDS = 4, 3
_CELL: dict[str, Any] = {
    "color": "black",
    "marker": "*",
    "markersize": 10,
    "linestyle": "",
    "zorder": 5,
}
_LEVEL: dict[str, Any] = {"color": "black", "linewidth": 0.9, "linestyle": (0, (5, 2)), "zorder": 4}
_BESIDE: dict[str, Any] = {"rotation": 90, "va": "center", "color": "#555555", "size": 8}
_GUESS: dict[str, Any] = {"color": "#777777", "linewidth": 0.9, "zorder": 1}


def _has_bands(analysis: Analysis) -> bool:
    """The bands of more than a few lines would cover each other."""
    return len(analysis.runs.engines) <= _MOST_BANDS


def _on_intervals(analysis: Analysis, dataset: str, joined: bool) -> str:
    """The end of a caption."""
    text = (
        " Engines are shifted sideways a little, so that none hides another."
        if len(analysis.runs.engines) > 1
        else ""
    )
    if joined and not _has_bands(analysis):
        return text
    how = (
        "from a jackknife over the test rows"
        if analysis.runs.has_fixed_test(dataset)
        else "corrected for overlapping splits"
    )
    return f" {'Bands' if joined else 'Bars'} show the 95% interval of the mean, {how}.{text}"


def _draw_points(
    axes: Axes, x: np.ndarray, estimate: Estimate, measure: Measure, series: int
) -> None:
    style = look(series)
    axes.vlines(x, *_ends(estimate, measure), color=style["color"])
    axes.plot(x, estimate.mean, **{**style, "linestyle": "", "markersize": 6})


def _ends(estimate: Estimate, measure: Measure) -> tuple[np.ndarray, np.ndarray]:
    """The intervals, cut to the values that the score can take."""
    least, most = sorted([measure.score.worst, measure.score.best])
    low, high = (np.where(np.isnan(end), estimate.mean, end) for end in estimate.interval())
    return low.clip(least, most), high.clip(least, most)


def _draw_line(
    axes: Axes, x: np.ndarray, estimate: Estimate, measure: Measure, series: int, banded: bool
) -> None:
    style = look(series)
    if banded:
        axes.fill_between(
            x, *_ends(estimate, measure), color=style["color"], alpha=0.13, linewidth=0
        )
    # Among many lines, each marks other points than its neighbours do.
    step = -(-len(x) // 30) if banded or len(x) < 9 else max(3, len(x) // 8)
    axes.plot(x, estimate.mean, **style, markevery=(series % step, step))


def _draw_level(axes: Axes, mean: float, series: int) -> None:
    """A score that depends on nothing in the panel."""
    axes.axhline(mean, **{**look(series), "marker": ""})
    axes.update_datalim([(1, mean)], updatex=False)


def _common_scale(panels: list[Axes], columns: int, measure: Measure, guess: float) -> None:
    """One y axis for all panels, with the score of guessing if it is in their range."""
    low, high = min(axes.dataLim.y0 for axes in panels), max(axes.dataLim.y1 for axes in panels)
    if not np.isfinite([low, high]).all():  # no score is defined
        low, high = 0, 100 * measure.point
    margin = max(0.04 * (high - low), 0.3 * measure.point)
    for place, axes in enumerate(panels):
        axes.set_ylim(low - margin, high + margin)
        axes.yaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        axes.grid(axis="y")
        if low - margin < guess < high + margin:
            axes.axhline(guess, **_GUESS)
            if (place + 1) % columns == 0 or axes is panels[-1]:
                axes.text(1.01, guess, "guessing", transform=axes.get_yaxis_transform(), **_BESIDE)
        if place % columns:
            axes.tick_params(labelleft=False)
        else:
            axes.set_ylabel(capitalised(measure.title))


def _metric_title(analysis: Analysis, metric: str, engines: Iterable[str]) -> str:
    return metric.title() + ("†" if any(analysis.is_signed(e, metric) for e in engines) else "")


def _legend(analysis: Analysis, tables: list[Parameters]) -> list:
    drawn = {name for table in tables for name in analysis.runs.engines_at(table)}
    signed = {name for name in drawn for m in analysis.runs.metrics if analysis.is_signed(name, m)}
    legend = []
    for series, name in enumerate(analysis.runs.engines):
        if not analysis.uses_neighbours(name):
            legend.append(
                key(f"{label(name, 26)} (no k or metric)", **{**look(series), "marker": ""})
            )
        elif name in drawn:
            remark = " (†: signed sum)" if name in signed else ""
            legend.append(key(label(name) + remark, **look(series)))
    return legend


def _mark_published(axes: Axes, claims: pd.DataFrame, joined: bool, ks: list[K]) -> None:
    for claim in claims.itertuples():
        if claim.statistic != "cell":
            axes.axhline(claim.published, **_LEVEL)
        elif claim.k in ks:
            axes.plot(claim.k if joined else ks.index(claim.k), claim.published, **_CELL)


def _k_panel(axes: Axes, analysis: Analysis, dataset: str, metric: str, table: Parameters) -> None:
    runs, names = analysis.runs, list(analysis.runs.engines)
    joined = len(runs.fixed_ks) > 2
    for engine in runs.engines_at(table):
        series, places = names.index(engine), runs.fixed_ks if joined else range(len(runs.ks))
        estimate = runs.sample(Cell(dataset, engine, metric, table)).estimate()
        x = np.array(places) + 0.6 * aside(series, len(names))
        shown = Estimate(*(values[: len(x)] for values in estimate))
        if not analysis.uses_neighbours(engine):
            _draw_level(axes, runs.mean(dataset, engine), series)
        elif joined:
            _draw_line(axes, x, shown, runs.measure(dataset), series, _has_bands(analysis))
        else:
            _draw_points(axes, x, shown, runs.measure(dataset), series)
    if joined:
        axes.xaxis.set_major_locator(MaxNLocator(4, integer=True, steps=[1, 2, 5, 10]))
    else:
        axes.set_xticks(range(len(runs.ks)), [str(k) for k in runs.ks])
        axes.set_xlim(-0.5, len(runs.ks) - 0.5)


def against_k(analysis: Analysis, dataset: str) -> tuple[Figure, str] | None:
    runs = analysis.runs
    if len(analysis.datasets) > 1 and len(runs.ks) == 1:
        return None
    if not any(map(analysis.uses_neighbours, runs.engines)):
        return None
    measure, tables = runs.measure(dataset), analysis.config.tables[:_MOST_TABLES]
    joined = len(runs.fixed_ks) > 2
    claims = analysis.claims[analysis.claims["dataset"] == dataset].drop_duplicates("figure")
    if measure.score.name != "accuracy":
        claims = claims[:0]
    legend = _legend(analysis, tables)
    if (claims["statistic"] == "cell").any():
        legend.append(key("published cell", **_CELL))
    if (claims["statistic"] != "cell").any():
        legend.append(key("published lowest or highest", **_LEVEL))
    columns = len(tables) if len(tables) > 1 else min(3, len(runs.metrics))
    settings = list(product(runs.metrics, enumerate(tables, 1)))
    size = (2.3, 2.0) if columns > 2 else (3.4, 2.4)
    title = f"{capitalised(measure.score.title)} against k on {label(dataset)}"
    figure, panels = sheet(title, len(settings), columns, legend, size, (0.8, 0.55), gap=0.2)
    for axes, (metric, (number, table)) in zip(panels, settings, strict=True):
        _k_panel(axes, analysis, dataset, metric, table)
        here = claims[claims["metric"] == metric]
        for name, value in table:
            here = here[here[name].fillna(value) == value]
        title = table.after(_metric_title(analysis, metric, runs.engines_at(table)))
        title = title.replace("iterations", "iter.") if columns > 2 else title
        _mark_published(axes, here, joined, runs.ks)
        axes.set(title=f"Table {number}: {title}" if len(tables) > 1 else title, xlabel="k")
    _common_scale(panels, columns, measure, analysis.guess(dataset))
    caption = f"Mean held-out {measure.score.title} on {dataset} for each k."
    caption += _on_intervals(analysis, dataset, joined)
    if len(analysis.config.tables) > _MOST_TABLES:
        caption += f" The first {_MOST_TABLES} tables are shown."
    return figure, caption


def _stretch(analysis: Analysis) -> float:
    """The factor over which the engines' marks at one iteration count are spread."""
    counts = analysis.config.iterations
    return (max(counts) / min(counts)) ** 0.11


def _iterations_panel(axes: Axes, analysis: Analysis, dataset: str, metric: str) -> None:
    runs, stretch = analysis.runs, _stretch(analysis)
    for series, (engine, own) in enumerate(runs.engines.items()):
        tables = sorted(own if any(own) else analysis.config.tables)
        samples = (runs.sample(Cell(dataset, engine, metric, table)) for table in tables)
        estimate = Estimate(*np.hstack([sample.averaged().estimate() for sample in samples]))
        x = [dict(table)["iterations"] for table in tables]
        shifted = np.array(x) * stretch ** aside(series, len(runs.engines))
        if not analysis.uses_neighbours(engine):
            _draw_level(axes, runs.mean(dataset, engine), series)
        elif len(x) > 1:
            _draw_line(axes, shifted, estimate, runs.measure(dataset), series, _has_bands(analysis))
        else:
            _draw_points(axes, shifted, estimate, runs.measure(dataset), series)
    axes.set_title(_metric_title(analysis, metric, runs.engines))


def against_iterations(analysis: Analysis, dataset: str) -> tuple[Figure, str] | None:
    runs = analysis.runs
    if all(len(own) < 2 for own in runs.engines.values()):
        return None
    measure, first = runs.measure(dataset), runs.metrics[0]
    widths = analysis.part("curves", dataset, metric=first, measure="width")
    count = len(runs.metrics) if widths.empty else len(runs.metrics) + 1
    title = f"{capitalised(measure.score.title)} against iterations on {label(dataset)}"
    size = (2.8, 2.4) if count > 2 else (3.4, 2.4)
    legend = _legend(analysis, analysis.config.tables)
    figure, panels = sheet(title, count, 3, legend, size, margins=(0.8, 0.55), gap=0.8)
    for axes, metric in zip(panels, runs.metrics, strict=False):
        _iterations_panel(axes, analysis, dataset, metric)
    _common_scale(panels[: len(runs.metrics)], 1, measure, analysis.guess(dataset))
    caption = f"Mean {measure.score.title} on {dataset} over all k."
    caption += _on_intervals(analysis, dataset, joined=True)
    if len(widths):
        ends = widths[widths["iteration"] == widths["iterations"]].sort_values("iterations")
        for engine, rows in ends.groupby("engine", sort=False):
            series = list(runs.engines).index(engine)
            x = rows["iterations"] * _stretch(analysis) ** aside(series, len(runs.engines))
            panels[-1].plot(x, digits(rows["median"]), **look(series))
        mark_widths(panels[-1])
        panels[-1].set_title(f"Pack after the hunt, {first.title()}")
        caption += (
            " The last panel shows how wide the pack still is after a hunt (median over splits)."
        )
    for axes in panels:
        log_ticks(axes, analysis.config.iterations)
        axes.set_xlabel("Iterations (log scale)")
    return figure, caption
