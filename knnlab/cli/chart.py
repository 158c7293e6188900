"""A score against k, drawn with characters."""

import numpy as np
from rich.console import Console

from knnlab.cli.terminal import say, width
from knnlab.stats.measure import Measure

_HEIGHT, _SIGNS, _OVERLAP, _LINE = 11, "ox+^v@", "#", "·"
_ASCII = str.maketrans("┤│└─·", "+|+-.")


def _plot(columns: np.ndarray, series: list[np.ndarray]) -> np.ndarray:
    """A grid of characters, for series of heights from the top. NaN is left out."""
    grid = np.full((_HEIGHT, columns[-1] + 1), " ")
    for heights in series:
        known = ~np.isnan(heights)
        if known.any():
            between = np.arange(columns[known][0], columns[known][-1] + 1)
            rows = np.interp(between, columns[known], heights[known])
            grid[rows.round().astype(int), between] = _LINE
    for sign, heights in zip(_SIGNS, series, strict=False):
        known = ~np.isnan(heights)
        for row, column in zip(heights[known].round().astype(int), columns[known], strict=True):
            grid[row, column] = sign if grid[row, column] in (" ", _LINE, sign) else _OVERLAP
    return grid


def show_chart(title: str, ks: list[int], series: dict[str, np.ndarray], measure: Measure) -> None:
    values = np.array(list(series.values()))
    if np.isnan(values).all():
        return
    low = np.nanmin(values)
    high = max(np.nanmax(values), low + 0.1 * measure.point)
    levels = [measure.number(level) for level in np.linspace(high, low, _HEIGHT)]
    left = max(6, *map(len, levels))
    step = (min(width(), 80) - left - 6) / (ks[-1] - ks[0])
    columns = ((np.array(ks) - ks[0]) * (min(int(step), 6) or step)).round().astype(int)
    grid = _plot(columns, list((high - values) / (high - low) * (_HEIGHT - 1)))

    lines = []
    for row, level in enumerate(levels):
        axis = f"{'':{left}} │" if row % 2 else f"{level:>{left}} ┤"
        lines.append(f"{axis} {''.join(grid[row])}".rstrip())
    ticks = ""
    for k, column in zip(ks, columns, strict=True):
        if not ticks or column > len(ticks):
            ticks = ticks.ljust(column) + str(k)
    lines += [f"{'':{left}} └{'─' * (grid.shape[1] + 2)}", f"{'k':>{left}}   {ticks}"]
    legend = [f"{sign} {name}" for sign, name in zip(_SIGNS, series, strict=False)]
    if (grid == _OVERLAP).any():
        legend.append(f"{_OVERLAP} overlap")

    say(title)
    drawing = "\n".join(lines)
    print(drawing.translate(_ASCII) if Console().options.ascii_only else drawing)
    say(" " * (left + 3) + "   ".join(legend), indent=left + 3)
    print()
