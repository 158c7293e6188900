"""The diagram of mean ranks (after Demšar, 2006), which draws the pairwise verdicts."""

from typing import Any

from matplotlib.figure import Figure

from knnlab.reports.analysis import Analysis
from knnlab.reports.figures.canvas import key, label, look, room_for, sheet

_BAR: dict[str, Any] = {"color": "black", "linewidth": 2.5, "marker": "o", "markersize": 6}


def cliques(engines: list[str], separated: list[tuple[str, str]]) -> list[list[str]]:
    """Every largest set of two or more engines among which no pair is separated."""
    sets = {frozenset(engines)}
    for pair in separated:
        divided = {members for members in sets if members.issuperset(pair)}
        sets = (sets - divided) | {members - {one} for members in divided for one in pair}
        sets = {members for members in sets if not any(members < other for other in sets)}
    places = sorted(sorted(map(engines.index, members)) for members in sets if len(members) > 1)
    return [[engines[place] for place in members] for members in places]


def mean_ranks(analysis: Analysis) -> tuple[Figure, str] | None:
    across, engines = analysis.across, list(analysis.runs.engines)
    if across is None or len(engines) < 3:
        return None
    ranks = across.mean_ranks
    bars = cliques(list(ranks.index), across.separated)
    told = (
        "Engines with a dot on the same black bar are not told apart at the 5% level, by "
        "Friedman's test and then Wilcoxon's"
    )
    if across.baseline:
        bars = [bar for bar in bars if across.baseline in bar]
        told = (
            f"Engines with a dot on the black bar are not told apart from {across.baseline} at "
            "the 5% level, by Wilcoxon's test"
        )
    labels = [f"{label(name)} ({rank:.2f})" for name, rank in ranks.items()]
    legend = [key("not told apart", **_BAR)]
    size, margins = (4.2, 0.3 * len(ranks) + 0.2 * len(bars) + 0.3), (room_for(labels) + 0.3, 0.55)
    title = f"Mean rank over {len(across.merits)} datasets"
    figure, (axes,) = sheet(title, 1, 1, legend, size, margins)
    bottom = len(ranks) + 0.6 * len(bars)
    for row, (name, rank) in enumerate(ranks.items()):
        style = look(engines.index(name))
        axes.plot([0.8, rank, rank], [row, row, bottom], color=style["color"], linewidth=1)
        axes.plot(rank, row, **{**style, "markersize": 7})
    for place, members in enumerate(bars):
        axes.plot(ranks[members], [len(ranks) - 0.2 + 0.6 * place] * len(members), **_BAR)
    axes.set_yticks(range(len(ranks)), labels)
    axes.set(xticks=range(1, len(ranks) + 1), xlabel="Mean rank (1 is best)")
    axes.set(xlim=(0.8, len(ranks) + 0.2), ylim=(bottom, -0.6))
    return figure, analysis.introduced(f"{told} with Holm's adjustment.")
