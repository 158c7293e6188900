"""Text files, whose format shows in their content whatever their suffix."""

import io
from collections.abc import Sequence
from functools import partial
from typing import BinaryIO

from knnlab.data.read.arff import is_arff, read_arff
from knnlab.data.read.delimited import HEAD, read_delimited
from knnlab.data.read.libsvm import is_libsvm, read_libsvm
from knnlab.data.source import Source
from knnlab.data.table import RawTable
from knnlab.files import decode

_ADVICE = "Correct it, or name the file's --encoding. Perhaps this is not a text file at all."


def _as_utf8(stream: BinaryIO, source: Source) -> tuple[BinaryIO, str]:
    """The bytes, and the encoding they had. ASCII needs no decoding, and is never held whole."""
    pieces = iter(partial(stream.read, 1 << 20), b"")
    is_ascii = all(piece.isascii() and b"\0" not in piece for piece in pieces)
    stream.seek(0)
    if is_ascii:
        return stream, "utf-8"
    text, encoding = decode(stream.read(), source.path, source.encoding, _ADVICE)
    return io.BytesIO(text.encode()), encoding


def read_text_table(stream: BinaryIO, source: Source, known: Sequence[str]) -> RawTable:
    stream, encoding = _as_utf8(stream, source)
    with io.TextIOWrapper(stream, encoding="utf-8", newline="") as file:
        head = file.read(2 * HEAD)
        file.seek(0)
        if is_arff(head):
            table = read_arff(file, source.path)
        elif is_libsvm(head[:HEAD]):
            table = read_libsvm(file.read(), source.path, known)
        else:
            table = read_delimited(file, source, known)
    table.encoding = encoding
    return table
