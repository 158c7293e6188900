"""Text files, whose format shows in their content whatever their suffix."""

from collections.abc import Sequence

from knnlab.datasets.read.arff import is_arff, read_arff
from knnlab.datasets.read.delimited import read_delimited
from knnlab.datasets.read.libsvm import is_libsvm, read_libsvm
from knnlab.datasets.source import Source
from knnlab.datasets.table import RawTable
from knnlab.files import decode

_ADVICE = "Correct it, or name the file's --encoding. Perhaps this is not a text file at all."


def read_text_table(content: bytes, source: Source, known: Sequence[str]) -> RawTable:
    text, encoding = decode(content, source.path, source.encoding, _ADVICE)
    if is_arff(text):
        table = read_arff(text, source.path)
    elif is_libsvm(text):
        table = read_libsvm(text, source.path, known)
    else:
        table = read_delimited(text, source, known)
    table.encoding = encoding
    return table
