"""Accuracy against k, drawn with characters."""

import numpy as np

from knnlab.cli.terminal import say, width

_HEIGHT, _SIGNS, _SHARED = 11, "ox+^v@", "#"


def show_chart(ks: list[int], series: dict[str, np.ndarray]) -> None:
    low, high = min(map(np.min, series.values())), max(map(np.max, series.values()))
    high = max(high, low + 0.1)
    room = min(width(), 80) - 12
    step = room / (ks[-1] - ks[0])
    columns = ((np.array(ks) - ks[0]) * (min(int(step), 6) or step)).round().astype(int)
    grid = np.full((_HEIGHT, columns[-1] + 1), " ")
    heights = [(high - means) / (high - low) * (_HEIGHT - 1) for means in series.values()]
    every = np.arange(grid.shape[1])
    for height in heights:
        grid[np.interp(every, columns, height).round().astype(int), every] = "·"
    for sign, height in zip(_SIGNS, heights, strict=False):
        for row, column in zip(height.round().astype(int), columns, strict=True):
            grid[row, column] = sign if grid[row, column] in (" ", "·", sign) else _SHARED
    for row, level in enumerate(np.linspace(high, low, _HEIGHT)):
        print((f"{level:6.2f} ┤ " if row % 2 == 0 else "       │ ") + "".join(grid[row]).rstrip())
    print("       └" + "─" * (grid.shape[1] + 2))
    ticks = ""
    for k, column in zip(ks, columns, strict=True):
        if not ticks or column > len(ticks):
            ticks = ticks.ljust(column) + str(k)
    print("     k   " + ticks)
    legend = [f"{sign} {name}" for sign, name in zip(_SIGNS, series, strict=False)]
    if (grid == _SHARED).any():
        legend.append(f"{_SHARED} overlap")
    say("         " + "   ".join(legend), indent=9)
    print()
