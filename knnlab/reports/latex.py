"""Tables as LaTeX that needs no package but booktabs."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import groupby

from knnlab import escape
from knnlab.reports.document import Table, bands

# Lengths are in points. The first two are an article's.
_LINE, _PAGE, _WIDEST = 345, 550, 100
_LAYOUTS = [  # the first is taken that needs the fewest floats and bands
    (r"\small", 9.25, 12, False),
    (r"\small", 9.25, 10, True),
    (r"\footnotesize", 8.5, 12, True),
    (r"\footnotesize", 8.5, 6, True),
]
_NARROW, _WIDE = " .,:;!|'()[]-/ijlftI", "mw%±+≥≤<>=#&@_\\~^×"
_LONGEST_WORD, _PIECE = 20, 8  # characters


def _line(cells: Iterable[str]) -> str:
    return " & ".join(cells) + r" \\"


def _begin(table: Table, columns: Iterable[int]) -> str:
    return rf"\begin{{tabular}}{{{''.join(table.side(column)[0] for column in columns)}}}"


def tabular(table: Table) -> str:
    """A plain table with no float around it, for the paper's layout."""
    head, *body = (_line(map(escape.latex, row)) for row in [table.headers, *table.rows])
    lines = [_begin(table, range(len(table.headers))), r"\toprule", head, r"\midrule", *body]
    comment = f"% {escape.printable(table.title)}"
    return "\n".join([comment, *lines, r"\bottomrule", r"\end{tabular}", ""])


@lru_cache(4096)
def _ems(text: str) -> float:
    """At least the width of a text in Computer Modern."""

    def of(sign: str) -> float:
        if sign in _NARROW:
            return 0.37
        if sign in _WIDE or sign.isupper():
            return 1.03 if sign in "MW" else 0.84
        return 0.53 if sign.isascii() else 1

    return sum(map(of, escape.printable(text)))


def _pieces(word: str) -> list[str]:
    """The parts of a word that stay on one line: between hyphens, unless they are very long."""
    pieces = []
    for part in re.split("(?<=-)(?!-)", word):
        size = _PIECE if len(part) > _LONGEST_WORD else _LONGEST_WORD
        pieces += [part[start : start + size] for start in range(0, len(part), size)]
    return pieces or [""]


def _breakable(text: str) -> str:
    words = (r"\allowbreak{}".join(map(escape.latex, _pieces(word))) for word in text.split(" "))
    return " ".join(words).replace(r"-\allowbreak{}", "-")


@dataclass(frozen=True)
class _Layout:
    """A table in one size of type. A text that is wider than its column wraps."""

    table: Table
    size: str
    em: float
    gap: int  # between columns
    tight: bool  # whether headers wrap wherever that makes a column narrower

    def _width(self, text: str, bold: bool = False) -> float:
        return self.em * _ems(text) * (1.15 if bold else 1)

    def _least(self, text: str) -> float:
        """The width of a text that is broken wherever it can be."""
        return max(self._width(piece) for word in text.split(" ") for piece in _pieces(word))

    @cached_property
    def widths(self) -> list[float]:
        table = self.table
        widths = [self._least(header) for header in table.headers]
        if not self.tight:
            widths = [self._width(header) for header in table.headers]
        for i, row in enumerate(table.rows):
            for column, text in enumerate(row):
                whole = self._width(text, (i, column) in table.bold)
                widths[column] = max(widths[column], min(whole, _WIDEST), self._least(text))
        for strip in table.strips(range(len(widths))) if table.groups else ():
            lacking = self._least(table.groups[strip[0]]) - sum(widths[i] for i in strip)
            widths[strip[-1]] += max(lacking, 0)
        return widths

    def _span(self, columns: Iterable[int]) -> float:
        return sum(self.widths[column] + self.gap for column in columns)

    @property
    def fits(self) -> bool:
        return all(self._span(band) <= _LINE for band in self.bands)

    @cached_property
    def bands(self) -> list[list[int]]:
        """The columns of each band. All bands begin with the stub."""
        stub = list(range(self.table.stub))
        room, strips = _LINE - self._span(stub), []
        for strip in self.table.strips(range(len(stub), len(self.widths))):
            strips += [strip] if self._span(strip) <= room else [[column] for column in strip]
        found = bands([self._span(strip) for strip in strips], room)
        return [stub + [column for place in band for column in strips[place]] for band in found]

    def _text(self, text: str, room: float, style: str, anchor: str) -> str:
        if self._width(text) <= room:
            return escape.latex(text)
        return rf"\parbox[{anchor}]{{{room:.1f}pt}}{{{style}\strut {_breakable(text)}\strut}}"

    def _style(self, column: int) -> str:
        return r"\raggedright" if column in self.table.words else r"\raggedleft"

    def _cell(self, row: int, column: int) -> str:
        text = self.table.rows[row][column]
        marked = re.fullmatch(r"([-+e\d. ±]+)\*", text) if column not in self.table.words else None
        cell = self._text(
            marked[1] if marked else text, self.widths[column], self._style(column), "t"
        )
        if column not in self.table.words:
            cell = re.sub(r"(?<![\w-])-(?=\d)", "$-$", cell)
        if (row, column) in self.table.bold:
            cell = rf"\textbf{{{cell}}}"
        return cell + r"\rlap{$^{*}$}" if marked else cell

    def _head(self, columns: list[int]) -> list[str]:
        table, names, rules = self.table, [], []
        headers = [
            self._text(table.headers[i], self.widths[i], self._style(i), "b") for i in columns
        ]
        if not table.groups:
            return [_line(headers)]
        for strip in table.strips(columns):
            name = self._text(
                table.groups[strip[0]], self._span(strip) - self.gap, r"\centering", "b"
            )
            names.append(rf"\multicolumn{{{len(strip)}}}{{c}}{{{name}}}")
            if name:
                first = columns.index(strip[0]) + 1
                rules.append(rf"\cmidrule(lr){{{first}-{first + len(strip) - 1}}}")
        return [_line(names), " ".join(rules), _line(headers)]

    def tabular(self, rows: Sequence[int], columns: list[int]) -> str:
        lines = [_begin(self.table, columns), r"\toprule", *self._head(columns), r"\midrule"]
        for row in rows:
            if row == len(self.table.rows) - self.table.totals:
                lines.append(r"\midrule")
            lines.append(_line(self._cell(row, column) for column in columns))
        return "\n".join([*lines, r"\bottomrule", r"\end{tabular}"])

    def _height(self, row: int) -> int:
        """At least the lines that a row takes."""
        cells = zip(self.table.rows[row], self.widths, strict=True)
        fills = [self._width(text) / width for text, width in cells if text]
        return max((1 if fill <= 1 else int(1.3 * fill) + 1 for fill in fills), default=1)

    def _row_bands(self, heights: list[int], room: int) -> list[list[int]]:
        """Rows that begin alike stay together if they can."""
        runs = groupby(range(len(heights)), lambda row: self.table.rows[row][0])
        units: list[list[int]] = []
        for rows in (list(run) for _, run in runs):
            units += (
                [rows] if sum(heights[row] for row in rows) <= room else [[row] for row in rows]
            )
        found = bands([sum(heights[row] for row in rows) for rows in units], room)
        return [[row for place in band for row in units[place]] for band in found]

    @cached_property
    def floats(self) -> list[list[str]]:
        """The tabulars of each float. A float cannot be taller than a page."""
        words = 1.3 * self._width(" ".join([self.table.title, *self.table.notes]))
        room = max(int(_PAGE / (1.19 * self.em) - words / _LINE) - 3, 20)  # lines
        heights, head = [self._height(row) for row in range(len(self.table.rows))], 4
        parts = [
            (self.tabular(rows, columns), head + sum(heights[row] for row in rows))
            for rows in self._row_bands(heights, room - head)
            for columns in self.bands
        ]
        pages = bands([height for _, height in parts], room)
        return [[parts[place][0] for place in page] for page in pages]


def _label(name: str) -> str:
    plain = re.sub(r"[^A-Za-z0-9.:_-]", "", name.replace("/", ":"))
    if len(plain) < len(name):
        plain += "-" + hashlib.sha256(name.encode()).hexdigest()[:6]
    return rf"\label{{tab:{plain}}}"


def floating(table: Table, folder: str = "") -> str:
    """A table to paste, with its caption, label and notes, that fits an article's page.

    Columns that do not fit go on in another band, and rows in another float.
    """
    layouts = [_Layout(table, *layout) for layout in _LAYOUTS]
    fitting = [layout for layout in layouts if layout.fits]
    layout = min(fitting, key=lambda own: (len(own.floats), len(own.bands)), default=layouts[-1])
    title = _breakable(re.sub(r"^Table \d+\. ", "", table.title))
    floats, lines = layout.floats, []
    for number, tabulars in enumerate(floats):
        lines += [r"\begin{table}[htbp]", r"\centering"]
        if number == 0:
            lines += [rf"\caption{{{title}}}", _label(folder + table.name)]
        else:
            lines += [r"\addtocounter{table}{-1}", r"\caption[]{Continued}"]
        lines.append(rf"\smallskip{layout.size}\setlength{{\tabcolsep}}{{{layout.gap // 2}pt}}")
        lines.append("\n\\par\\medskip\n".join(tabulars))
        if table.notes and number == len(floats) - 1:
            lines.append(rf"\par\smallskip\footnotesize {_breakable(' '.join(table.notes))}")
        lines.append(r"\end{table}")
    return "\n".join([*lines, ""])
