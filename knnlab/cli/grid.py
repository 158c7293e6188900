"""A table that fits the terminal. Headers shorten first; then columns go on in another band."""

from itertools import groupby

import rich.table
from rich.box import Box
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from knnlab.cli.terminal import say, width
from knnlab.escape import printable
from knnlab.reports.document import Table

_GAP = 2
_RULE = Box("    \n    \n ── \n    \n    \n    \n    \n    \n")


def _shortened(header: str, room: int, grouped: bool) -> str:
    """A header under a group's name is abbreviated, and a long name breaks after a hyphen."""
    if grouped and len(header) > room:
        return header[:4] + ("†" if header.endswith("†") else ".")
    breaks = [i + 1 for i, sign in enumerate(header[:-1]) if sign in "- "]
    if len(header) <= room or not breaks:
        return header
    at = min(breaks, key=lambda i: max(i, len(header) - i))
    return f"{header[:at].rstrip()}\n{header[at:]}"


def _strips(table: Table, short: bool) -> list[rich.table.Table]:
    """Each column, or each run of columns under one name, as a table of its own."""
    columns = [[printable(row[i]) for row in table.rows] for i in range(len(table.headers))]
    headers = [printable(header) for header in table.headers]
    if short:
        for i, cells in enumerate(columns):
            headers[i] = _shortened(headers[i], max(map(len, cells), default=0), bool(table.groups))
    if any("\n" in header for header in headers):
        headers = [header if "\n" in header else f"\n{header}" for header in headers]
    strips = []
    for _, run in groupby(range(len(headers)), lambda i: table.groups[i] if table.groups else i):
        members = list(run)
        strip = rich.table.Table(box=_RULE, show_edge=False, padding=(0, 0, 0, 1), pad_edge=False)
        if table.groups:
            strip.title = Text(printable(table.groups[members[0]]) or " ", "cyan", justify="right")
            strip.min_width = cell_len(strip.title.plain)
        for i in members:
            strip.add_column(Text(headers[i], "cyan"), justify=table.side(i))
        strip.add_row(*(Text("\n".join(columns[i])) for i in members))
        strips.append(strip)
    return strips


def show_table(table: Table) -> None:
    console = Console(width=10_000)  # so that rich never cuts a cell to make it fit

    def fits(band: list[rich.table.Table]) -> bool:
        return sum(console.measure(strip).maximum + _GAP for strip in band) - _GAP <= width()

    strips = _strips(table, short=False)
    first, *others = strips if fits(strips) else _strips(table, short=True)
    bands = [[first]]
    for strip in others:
        if len(bands[-1]) > 1 and not fits([*bands[-1], strip]):
            bands.append([first])
        bands[-1].append(strip)
    console.print(Text(printable(table.title), "bold"))
    for band in bands:
        grid = rich.table.Table.grid(padding=(0, _GAP))
        grid.add_row(*band)
        with console.capture() as drawn:
            console.print(grid)
        print(*map(str.rstrip, drawn.get().splitlines()), sep="\n")
        if band is not bands[-1]:
            print()
    for text in table.notes:
        say(text)
    print()
