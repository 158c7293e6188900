"""The critical-difference diagram (Demšar, 2006)."""

import numpy as np
from matplotlib.figure import Figure

from knnlab.reports.figures.canvas import key, label, look, room_for, sheet
from knnlab.reports.statistics import Ranking


def cliques(ranks: np.ndarray, critical: float) -> list[tuple[int, int]]:
    """The first and last of each longest run of rising `ranks` that cannot be told apart."""
    ends = np.searchsorted(ranks, ranks + critical, side="right") - 1
    return [
        (i, int(end)) for i, end in enumerate(ends) if end > i and (i == 0 or end > ends[i - 1])
    ]


def critical_difference(names: list[str], ranking: Ranking, datasets: int) -> tuple[Figure, str]:
    order = np.argsort(ranking.ranks, kind="stable")
    ranks, critical = ranking.ranks[order], ranking.critical_difference
    bars = cliques(ranks, critical)
    labels = [f"{label(names[i])} ({ranking.ranks[i]:.2f})" for i in order]
    legend = [
        key(f"closer than the critical difference, {critical:.2f}", color="black", linewidth=4)
    ]
    size, margins = (4.2, 0.3 * len(names) + 0.2 * len(bars) + 0.3), (room_for(labels) + 0.3, 0.55)
    figure, (axes,) = sheet(f"Mean rank over {datasets} datasets", 1, 1, legend, size, margins)
    bottom = len(names) + 0.6 * len(bars)
    for row, (engine, rank) in enumerate(zip(order, ranks, strict=True)):
        style = look(int(engine))
        axes.plot([0.8, rank, rank], [row, row, bottom], color=style["color"], linewidth=1)
        axes.plot(rank, row, **{**style, "markersize": 7})
    for place, (first, last) in enumerate(bars):
        ends, height = [ranks[first] - 0.03, ranks[last] + 0.03], len(names) - 0.2 + 0.6 * place
        axes.plot(ends, [height, height], color="black", linewidth=4)
    axes.set_yticks(range(len(names)), labels)
    axes.set(xticks=range(1, len(names) + 1), xlabel="Mean rank (1 is best)")
    axes.set(xlim=(0.8, len(names) + 0.2), ylim=(bottom, -0.6))
    return figure, (
        "Critical-difference diagram. "
        "Engines joined by a black bar cannot be told apart by Nemenyi's test at the 5% level."
    )
