"""A table that fits the terminal. Headers shorten first; then columns go on in another band."""

from dataclasses import dataclass
from itertools import groupby

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from knnlab.algorithms.neighbours.metrics import METRICS
from knnlab.cli.terminal import say, width
from knnlab.escape import printable
from knnlab.reports.document import Table

_GAP = "  "


@dataclass
class _Strip:
    """One column, or several under one name, as lines of one width."""

    head: list[str]
    body: list[str]

    @property
    def width(self) -> int:
        return cell_len(self.head[0])


def _padded(lines: list[str], left: bool = False) -> list[str]:
    sizes = [cell_len(line) for line in lines]
    most = max(sizes)
    return [
        line + " " * (most - size) if left else " " * (most - size) + line
        for line, size in zip(lines, sizes, strict=True)
    ]


def _shortened(header: str, room: int) -> tuple[str, str]:
    """A header on two lines: a metric is abbreviated, and a long name breaks after a hyphen."""
    if header.rstrip("†").lower() in METRICS:
        return "", header[:4] + ("†" if header.endswith("†") else ".")
    breaks = [i + 1 for i, sign in enumerate(header[:-1]) if sign in "- "]
    if len(header) <= room or not breaks:
        return "", header
    at = min(breaks, key=lambda i: max(i, len(header) - i))
    return header[:at].rstrip(), header[at:]


def _strips(table: Table, short: bool) -> list[_Strip]:
    strips = []
    places = range(len(table.headers))
    for _, run in groupby(places, lambda i: table.groups[i] if table.groups else i):
        columns, members = [], list(run)
        for i in members:
            cells, header = [printable(row[i]) for row in table.rows], printable(table.headers[i])
            if any(cell.endswith("*") for cell in cells):
                cells = [cell if cell.endswith("*") else cell + " " for cell in cells]
            head = _shortened(header, max(map(len, cells), default=0)) if short else ("", header)
            columns.append(_padded([*head, *cells], i in table.words))
        lines = [_GAP.join(parts) for parts in zip(*columns, strict=True)]
        if table.groups:
            lines = _padded([printable(table.groups[members[0]]), *lines[1:]])
        strips.append(_Strip(lines[:2], lines[2:]))
    return strips


def show_table(table: Table) -> None:
    console, room = Console(soft_wrap=True), width()
    strips = _strips(table, short=False)
    if sum(strip.width + len(_GAP) for strip in strips) - len(_GAP) > room:
        strips = _strips(table, short=True)
    bands = [[strips[0]]]
    for strip in strips[1:]:
        if len(bands[-1]) > 1 and sum(s.width + len(_GAP) for s in bands[-1]) + strip.width > room:
            bands.append([strips[0]])
        bands[-1].append(strip)
    console.print(Text(printable(table.title), "bold"))
    for band in bands:
        for parts in zip(*(strip.head for strip in band), strict=True):
            if line := _GAP.join(parts).rstrip():
                console.print(Text(line, "cyan"))
        console.print(Text(_GAP.join("─" * strip.width for strip in band), "dim"))
        for parts in zip(*(strip.body for strip in band), strict=True):
            print(_GAP.join(parts).rstrip())
        if band is not bands[-1]:
            print()
    for text in table.notes:
        say(text)
    print()
