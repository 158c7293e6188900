"""A table that fits the terminal. Headers shorten first; then columns go on in another band."""

import textwrap

import rich.table
from rich.box import Box
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from knnlab.cli.terminal import say, width
from knnlab.escape import printable
from knnlab.reports.document import Table, bands

_GAP = 2
_RULE = "    \n    \n ── \n    \n    \n    \n    \n    \n"  # in rich's terms: under the header only


def _shortened(header: str, room: int, grouped: bool) -> str:
    """A header under a group's name is abbreviated, and a long name breaks after a hyphen."""
    if grouped and len(header) > max(room, 5):
        return header[:4] + ("†" if header.endswith("†") else ".")
    breaks = [i + 1 for i, sign in enumerate(header[:-1]) if sign in "- "]
    if len(header) <= room or not breaks:
        return header
    at = min(breaks, key=lambda i: max(i, len(header) - i))
    return f"{header[:at].rstrip()}\n{header[at:]}"


def _level(names: list[str]) -> list[str]:
    """All on two lines, if any is."""
    if not any("\n" in name for name in names):
        return names
    return [name if "\n" in name else f" \n{name or ' '}" for name in names]


def _column(table: Table, column: int, cells: list[str]) -> Text:
    """All its rows as one cell, which rich lays out far sooner than many."""
    styles = ("bold" if (row, column) in table.bold else "" for row in range(len(cells)))
    return Text("\n").join(map(Text, cells, styles))


def _strips(table: Table, rule: Box, short: bool) -> list[rich.table.Table]:
    """Each column, or each run of columns under one name, as a table of its own."""
    columns = [[printable(row[i]) for row in table.rows] for i in range(len(table.headers))]
    headers = [printable(header) for header in table.headers]
    groups = [printable(name) for name in table.groups]
    if short:
        for i, cells in enumerate(columns):
            headers[i] = _shortened(headers[i], max(map(len, cells), default=0), bool(table.groups))
        for members in table.strips(range(len(groups))):
            room = sum(max([len(headers[i]), *map(len, columns[i])]) + _GAP for i in members) - _GAP
            groups[members[0]] = _shortened(groups[members[0]], room, grouped=False)
    headers, groups = _level(headers), _level(groups)
    strips = []
    for members in table.strips(range(len(headers))):
        strip = rich.table.Table(box=rule, show_edge=False, padding=(0, 0, 0, 1), pad_edge=False)
        if table.groups:
            name = groups[members[0]]
            strip.title = Text(name or " ", "cyan", justify="center")
            strip.min_width = max(map(cell_len, name.split("\n")))
        for i in members:
            strip.add_column(Text(headers[i], "cyan"), justify=table.side(i))
        strip.add_row(*(_column(table, i, columns[i]) for i in members))
        strips.append(strip)
    return strips


def show_table(table: Table) -> None:
    console = Console(width=10_000)  # so that rich never cuts a cell to make it fit

    rule = Box(_RULE.replace("─", "-"), ascii=True) if console.options.ascii_only else Box(_RULE)
    for short in False, True:
        strips = _strips(table, rule, short)
        widths = [console.measure(strip).maximum + _GAP for strip in strips]
        if sum(widths) - _GAP <= width():
            break
    stub, others = strips[: table.stub], strips[table.stub :]
    console.print(Text("\n".join(textwrap.wrap(printable(table.title), width())), "bold"))
    room = width() + _GAP - sum(widths[: table.stub])
    for number, band in enumerate(bands(widths[table.stub :], room)):
        if number:
            print()
        grid = rich.table.Table.grid(padding=(0, _GAP))
        grid.add_row(*stub, *(others[place] for place in band))
        with console.capture() as drawn:
            console.print(grid)
        print(*map(str.rstrip, drawn.get().splitlines()), sep="\n")
    if table.notes:
        say(" ".join(table.notes))
    print()
