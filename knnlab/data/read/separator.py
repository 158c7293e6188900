"""Which of commas, semicolons, tabs, bars or runs of spaces parts the cells of a text file."""

import re
from collections import Counter
from collections.abc import Callable, Sequence

from knnlab.data.numbers import is_number
from knnlab.data.table import plain_name

HEAD = 100_000  # So many characters show a file's format.


def _fit(separator: str, lines: list[str]) -> tuple[int, int]:
    """The right separator cuts the most lines alike, and then gives the most numeric cells."""
    widths = Counter(line.count(separator) for line in lines if separator in line)
    cells = (cell for line in lines for cell in line[:400].split(separator))
    return max(widths.values(), default=0), sum(map(is_number, cells))


def _separator(head: list[str]) -> str:
    """The separator of a file's first lines."""
    if declared := re.fullmatch(r"sep=([,;|\t]),*", head[0] if head else "", re.I):
        return declared[1]
    head = [re.sub(r'"[^"]*"', "x", line) for line in head]
    # Titles come first, so the later lines show the table best. Of wide rows, the start will do.
    lines = [line[:400] for line in head[-20:]]
    common = [sign for sign in "\t;|," if 2 * sum(sign in line for line in lines) >= len(lines)]
    words = " ".join(lines).split()
    if common == [","] and all(re.fullmatch(r"[^,]+|[-+]?\d+,\d+", word) for word in words):
        common = [] if len(words) > len(lines) else common  # Every comma is a decimal one.
    counts = {len(line.split()) for line in lines}
    if len(counts) == 1 and min(counts) > 1 + max(sum(map(x.count, common)) for x in lines):
        # Spaces cut every line alike, so a sign that some lines lack stands inside cells.
        common = [sign for sign in common if all(sign in line for line in lines)]
    # Of signs that fit equally well, a comma is the likeliest to stand inside cells.
    return max(common, key=lambda sign: _fit(sign, head), default=" ")


def _has_phrases(head: list[str]) -> bool:
    """Whether wide gaps part the columns, and single spaces only the words of a cell."""
    body = "\n".join(head[1:][-20:])
    return all("  " in line for line in head[-20:]) and not re.search(r'\d \S|\S -?\d|"', body)


def _gaps_as_tabs(line: str) -> str:
    return re.sub(r"\s{2,}", "\t", line.strip()) + "\n"


def _single_spaced(line: str) -> str:
    line = line.replace("\t", " ").strip()
    while "  " in line:
        line = line.replace("  ", " ")
    return line + "\n"


def dialect(start: str, known: Sequence[str]) -> tuple[str, Callable[[str], str] | None]:
    """The separator, and what makes a line ready to be cut at it."""
    head = [line.strip(" ") for line in start.splitlines()[:60] if line.strip(" ,;\t")]
    head = head[:-1] if len(start) == HEAD and len(head) > 1 else head  # It may be cut short.
    one_column = len(known) == 1 and bool(head) and plain_name(head[0]) == plain_name(known[0])
    separator = "\t" if one_column else _separator(head)
    if separator != " ":
        return separator, None
    return ("\t", _gaps_as_tabs) if _has_phrases(head) else (" ", _single_spaced)
