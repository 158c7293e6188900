"""LIBSVM text, through scikit-learn: a label, then `index:value` for each value that is not 0."""

import io
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from knnlab.data.table import Declared, RawTable, check_size
from knnlab.errors import InputError

_PAIR = r"\d+:[-+.\deE]+"
_ROW = re.compile(rf"[-+.\deE]+(,\d+)*(\s+qid:\d+)?(\s+{_PAIR})*\s*")
_FEATURE = re.compile(r"feature (\d+)")


def _without_comment(line: str) -> str:
    return line.partition("#")[0].strip()


def is_libsvm(text: str) -> bool:
    # Of wide rows, the first words will do.
    rows = [_without_comment(line).split()[:20] for line in text.splitlines()[:50]]
    rows = [words[:-1] if len(words) == 20 else words for words in rows if words]
    fitting = [words for words in rows if _ROW.fullmatch(" ".join(words))]
    return 2 * len(fitting) >= len(rows) and any(len(words) > 1 for words in fitting)


def _load_or_name_the_line(path: Path, rows: list[tuple[int, str]]) -> tuple[Any, np.ndarray]:
    from sklearn.datasets import load_svmlight_file

    content = "\n".join(line for _, line in rows).encode()
    try:
        return load_svmlight_file(io.BytesIO(content), zero_based=True)
    except (ValueError, OverflowError) as error:
        # The library names no line, so halve the rows until one is left.
        if len(rows) > 1:
            _load_or_name_the_line(path, rows[: len(rows) // 2])
            _load_or_name_the_line(path, rows[len(rows) // 2 :])
        raise InputError(
            f"{path}, line {rows[0][0]}: not a LIBSVM row of a label and index:value pairs: {error}"
        ) from error


def read_libsvm(text: str, path: Path, known: Sequence[str]) -> RawTable:
    lines = enumerate(map(_without_comment, text.splitlines()), 1)
    rows = [(number, line) for number, line in lines if line]
    for number, line in rows:
        if "," in line.partition(" ")[0]:
            problem = "the file is multi-label, and knnlab predicts one label for each row."
            raise InputError(f"{path}, line {number}: {problem} Make a file for each label.")
    matrix, labels = _load_or_name_the_line(path, rows)
    # A second file may never mention the first or last features of the training file.
    expected = [int(match[1]) for match in map(_FEATURE.fullmatch, known) if match]
    first = min(int(matrix.indices.min(initial=1)), *expected, 1)
    end = max([matrix.shape[1], *(index + 1 for index in expected)])
    check_size(path, len(rows), end - first + 1)
    matrix.resize(len(rows), end)
    return RawTable(
        path,
        ["label", *(f"feature {index}" for index in range(first, end))],
        [labels, *matrix[:, first:].toarray(order="F").T],
        np.array([number for number, _ in rows]),
        declared=Declared(label=0, all_features=True),
    )
