"""Columns of plain numbers in a long text file, which NumPy parses without making text of them."""

import re

import numpy as np

from knnlab.datasets.read.blocks import Block
from knnlab.datasets.table import TEXT

# These match a whole column, with a zero byte after each cell.
_WHOLES = re.compile(r"(?:-?(?:0|[1-9]\d{0,8})\0)*+", re.ASCII)
_FLOATS = re.compile(r"(?:[-+]?(?:\d{1,15}(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?\0)*+", re.ASCII)
_SURE_POINT = re.compile(r"\.(?!\d{3}\0)|\b0\.")  # unlike 1.200, which may be over a thousand


class CleanColumns:
    """Which columns have held nothing but plain numbers so far."""

    def __init__(self, width: int, verbatim: set[int], separator: str, points: bool) -> None:
        self.types: list[type] = [object if i in verbatim else np.int32 for i in range(width)]
        self.separator, self.points = separator, points

    def _type_of(self, cells: np.ndarray, so_far: type) -> type:
        text = "\0".join(cells.tolist()) + "\0"
        if so_far is np.int32 and _WHOLES.fullmatch(text):
            return np.int32
        sure = so_far is np.float64 or (self.points and _SURE_POINT.search(text))
        return np.float64 if sure and _FLOATS.fullmatch(text) else object

    def narrowed(self, block: Block) -> Block:
        """A block of text with its clean columns as numbers. The others stay text from now on."""
        for i, cells in enumerate(block.columns):
            if self.types[i] is not object:
                self.types[i] = self._type_of(cells, self.types[i])
            block.columns[i] = cells.astype(TEXT if self.types[i] is object else self.types[i])
        return block

    def parse(self, lines: list[str], first: int) -> Block | None:
        """The lines as a block, or None if any of them is not one row like those before."""
        quotes_are_plain = not any('"' in line and ' "' in line for line in lines)
        if set(self.types) == {object} or not (quotes_are_plain and lines[0].strip()):
            return None
        try:
            parsed = np.loadtxt(
                lines,
                np.dtype([(f"c{i}", kind) for i, kind in enumerate(self.types)]),
                delimiter=None if self.separator == " " else self.separator,
                comments=None,
                quotechar='"',
                ndmin=1,
            )
        except ValueError:
            return None
        if len(parsed) != len(lines):
            return None
        kinds = (TEXT if kind is object else kind for kind in self.types)
        columns = [parsed[f"c{i}"].astype(kind) for i, kind in enumerate(kinds)]
        return Block(np.arange(first, first + len(lines)), columns)
