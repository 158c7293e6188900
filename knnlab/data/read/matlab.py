"""MATLAB files that hold a matrix and its labels, through SciPy."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from knnlab.data.source import Source
from knnlab.data.table import (
    Array,
    Declared,
    RawTable,
    as_text,
    cell_text,
    check_size,
    is_text,
    text_column,
)
from knnlab.errors import InputError, listed

_MATRICES, _LABELS = ("x", "fea", "data", "features"), ("y", "gnd", "label", "labels", "class")
Shapes = dict[str, tuple[int, ...]]


def _pick(names: list[str], usual: tuple[str, ...]) -> str | None:
    """The variable with a usual name, or else the only one."""
    names = [name for name in names if name.lower() in usual] or names
    return names[0] if len(names) == 1 else None


def _variables(path: Path, shapes: Shapes) -> tuple[str, str | None]:
    """The names of the matrix and of what goes with it: its labels, or its columns' names."""
    flat = [name for name, shape in shapes.items() if len(shape) <= 2]
    tables = [name for name in flat if min(shapes[name]) > 1 or name.lower() in _MATRICES]
    matrix = _pick(tables, _MATRICES)
    if matrix and len(shapes[matrix]) == 2:
        others = [name for name in flat if name != matrix]
        named = [name for name in others if name.lower() in _LABELS]
        fitting = [name for name in named or others if max(shapes[name]) in shapes[matrix]]
        if len(fitting) == 1 or not others:
            return matrix, next(iter(fitting), None)
    held = [f"{name} ({' x '.join(map(str, shape))})" for name, shape in shapes.items()]
    raise InputError(
        f"{path}: knnlab needs a matrix X, and a vector Y with a label for each of its rows. "
        f"This holds: {listed(held) or 'nothing'}."
    )


def _dense(variable: Any) -> np.ndarray:
    return variable.toarray() if hasattr(variable, "toarray") else variable


def _label_column(labels: np.ndarray) -> Array:
    if labels.ndim == 2 and min(labels.shape) > 1:
        labels = labels if len(labels) > labels.shape[1] else labels.T
        if (np.count_nonzero(labels > 0, axis=1) != 1).any():
            raise ValueError("its labels are a matrix that does not mark one class in each row.")
        return 1.0 + labels.argmax(axis=1)
    labels = labels.ravel()
    if labels.dtype.kind in "biuf":
        return labels.astype(np.float64)
    return text_column(cell_text(np.ravel(cell)[0]) if np.size(cell) else "" for cell in labels)


def read_matlab(content: bytes, source: Source, known: Sequence[str]) -> RawTable:
    from scipy.io import loadmat, whosmat

    path = source.path
    try:
        shapes = {name: shape for name, shape, _ in whosmat(io.BytesIO(content))}
        x, y = _variables(path, shapes)
        check_size(path, max(shapes[x]), min(shapes[x]))
        loaded = loadmat(io.BytesIO(content), variable_names=[x, y] if y else [x], spmatrix=False)
        matrix = _dense(loaded[x])
        labels = [_label_column(_dense(loaded[y]))] if y else []
    except InputError:
        raise
    except NotImplementedError as error:
        raise InputError(f"{path}: version 7.3 cannot be read. Save it with -v7.") from error
    except Exception as error:  # SciPy raises a dozen kinds on a damaged file
        raise InputError(f"{path}: not a MATLAB file that can be read: {error}") from error
    if matrix.dtype.kind not in "biuf":
        raise InputError(f"{path}: {x} is not a matrix of real numbers.")
    header = None
    if y and y.lower() not in _LABELS and len(set(as_text(labels[0]))) == len(labels[0]):
        # Values that all differ are not plainly labels. They may be the columns' names.
        if is_text(labels[0]) and len(labels[0]) == matrix.shape[1]:
            header, labels = as_text(labels[0]), []
        y = None
    if labels and len(labels[0]) != len(matrix):
        matrix = matrix.T  # only its columns match the labels
    rows, width = matrix.shape
    check_size(path, rows, width)
    columns = [*np.asfortranarray(matrix, np.float64).T, *labels]
    names = [f"feature {number}" for number in range(1, width + 1)]
    if not y:
        return RawTable(path, header, columns, np.arange(1, rows + 1), "row")
    declared = Declared(label=width, all_features=True)
    return RawTable(path, [*names, y], columns, np.arange(1, rows + 1), "row", declared)
