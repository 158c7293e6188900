"""A table that fits the terminal. Headers shorten first; then columns go on in another band."""

import textwrap

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from knnlab.cli.terminal import say, width
from knnlab.escape import printable
from knnlab.reports.document import Table, bands

_GAP = Text("  ")
Lines = list[Text]  # They are all of one width.


def _shortened(header: str, room: int, grouped: bool) -> str:
    """A header under a group's name is abbreviated, and a long name breaks after a hyphen."""
    if grouped and len(header) > max(room, 5):
        return header[:4] + ("†" if header.endswith("†") else ".")
    breaks = [i + 1 for i, sign in enumerate(header[:-1]) if sign in "- "]
    if len(header) <= room or not breaks:
        return header
    at = min(breaks, key=lambda i: max(i, len(header) - i))
    return f"{header[:at].rstrip()}\n{header[at:]}"


def _heading(name: str) -> Lines:
    """Two lines, of which a short name takes the lower."""
    return [Text(line, "cyan") for line in ["", *name.split("\n")][-2:]]


def _beside(parts: list[Lines]) -> Lines:
    return [_GAP.join(line) for line in zip(*parts, strict=True)]


def _column(table: Table, column: int, short: bool) -> Lines:
    cells = [printable(row[column]) for row in table.rows]
    header, room = printable(table.headers[column]), max(map(cell_len, cells), default=0)
    lines = _heading(_shortened(header, room, bool(table.groups)) if short else header)
    room = max(room, *(line.cell_len for line in lines))
    lines.append(Text(("-" if Console().options.ascii_only else "─") * room))
    lines += [Text(x, "bold" if (i, column) in table.bold else "") for i, x in enumerate(cells)]
    for line in lines:
        line.align(table.side(column), room)
    return lines


def _strip(table: Table, columns: list[int], short: bool) -> Lines:
    """One column, or a run of columns under their group's name."""
    lines = _beside([_column(table, column, short) for column in columns])
    name, room = printable(table.groups[columns[0]] if table.groups else ""), lines[0].cell_len
    lines[:0] = _heading(_shortened(name, room, grouped=False) if short else name)
    room = max(line.cell_len for line in lines)
    for number, line in enumerate(lines):
        line.align("center" if number < 2 else "right", room)
    return lines


def show_table(table: Table) -> None:
    for short in False, True:
        strips = [_strip(table, own, short) for own in table.strips(range(len(table.headers)))]
        widths = [strip[0].cell_len + len(_GAP) for strip in strips]
        if sum(widths) - len(_GAP) <= width():
            break
    stub, others = strips[: table.stub], strips[table.stub :]
    lines = [Text(line, "bold") for line in textwrap.wrap(printable(table.title), width())]
    for band in bands(widths[table.stub :], width() + len(_GAP) - sum(widths[: table.stub])):
        drawn = _beside([*stub, *(others[place] for place in band)])
        for line in drawn:
            line.rstrip()
        lines += [*filter(None, drawn), Text()]
    Console().print(Text("\n").join(lines[:-1]), soft_wrap=True)
    if table.notes:
        say(" ".join(table.notes))
    print()
