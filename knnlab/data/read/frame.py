"""DataFrames and arrays. Their dtypes stand, and the caller's data is only ever read."""

from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from knnlab.data.source import Source
from knnlab.data.table import Array, Declared, Kind, RawTable, cell_text, check_size, text_column
from knnlab.errors import InputError, counted

_EXACT_WHOLE = 2**53  # longer whole numbers would be rounded as floats, so they stay text
_CELLS_AT_ONCE = 200_000


def _as_written(values: np.ndarray) -> np.ndarray:
    """Short floats by their shortest digits, as a CSV file would hold them: 0.1 stays 0.1."""
    wide = values.astype(np.float64)
    todo = np.flatnonzero(np.isfinite(wide) & (wide != np.floor(wide)))
    for decimals in range(1, 23):  # 10**22 is the last power of ten that a float holds exactly
        rounded = np.round(wide[todo], decimals)
        same = rounded.astype(values.dtype) == values[todo]
        wide[todo[same]] = rounded[same]
        todo = todo[~same]
    return wide


def _exact(values: np.ndarray, dtype: np.dtype) -> np.ndarray | None:
    """Numbers that were stored as `dtype`, as a file would give them. None if floats cannot."""
    if dtype.kind != "f":
        return None if (np.abs(values) > _EXACT_WHOLE).any() else values
    if dtype.itemsize >= 8:
        return values.astype(np.float64, copy=False)
    return _as_written(values.ravel()).reshape(values.shape)


def _numbers(series: Any) -> np.ndarray | None:
    dtype = np.dtype(getattr(series.dtype, "numpy_dtype", series.dtype))
    if dtype.kind == "f":
        return _exact(series.to_numpy(dtype, na_value=np.nan), dtype)
    values = series.to_numpy(np.float64, na_value=np.nan) if series.hasnans else series.to_numpy()
    return _exact(values, dtype)


def _plain_columns(frame: Any) -> dict[int, tuple[np.ndarray, Kind | None]]:
    """Those of NumPy's number types, a type at a time, as pandas is slow to hand out each one."""
    places = defaultdict(list)
    for place, dtype in enumerate(frame.dtypes):
        if isinstance(dtype, np.dtype) and dtype.kind in "iuf":
            places[dtype].append(place)
    found: dict[int, tuple[np.ndarray, Kind | None]] = {}
    step = 1 + _CELLS_AT_ONCE // max(len(frame), 1)
    for dtype, same in places.items():
        for start in range(0, len(same), step):
            part = same[start : start + step]
            if (block := _exact(frame.take(part, axis=1).to_numpy().T, dtype)) is not None:
                found |= {place: (x, "numbers") for place, x in zip(part, block, strict=True)}
    return found


def _column(series: Any) -> tuple[Array, Kind | None]:
    import pandas as pd

    if isinstance(series.dtype, pd.SparseDtype):
        series = series.sparse.to_dense()
    series = series.infer_objects()
    if series.dtype.kind in "iuf" and (numbers := _numbers(series)) is not None:
        return numbers, "numbers"
    values = series.to_numpy(object, na_value=None)
    types = set(map(type, values)) - {type(None)}
    if types & {list, tuple, dict, set, np.ndarray}:
        return text_column([""] * len(values)), "lists"
    texts = values if types == {str} else list(map(cell_text, values))
    cells = pa.chunked_array([texts], pa.large_string()).fill_null("")
    if isinstance(series.dtype, pd.CategoricalDtype):
        return cells, "categories"
    return cells, "text" if types <= {str, bytes} else None


def table_of(path: Path, frame: Any, named: bool = True) -> RawTable:
    """A DataFrame's cells. An index counts as a column only if it has a name, or dates."""
    if frame.index.name is None and frame.index.dtype.kind == "M":
        frame = frame.rename_axis("date")
    check_size(path, *frame.shape)
    levels = [level for level, name in enumerate(frame.index.names) if name is not None]
    indexes = [frame.index.get_level_values(level).to_series() for level in levels]
    indexes = [index for index in indexes if index.name not in frame.columns]

    def series(place: int) -> Any:
        return indexes[place] if place < len(indexes) else frame.iloc[:, place - len(indexes)]

    names = [*(index.name for index in indexes), *frame.columns.tolist()]
    plain = _plain_columns(frame)
    try:
        read = [plain.get(i - len(indexes)) or _column(series(i)) for i in range(len(names))]
    except UnicodeEncodeError as error:
        raise InputError(f"{path}: the text {error.object[:60]!a} is not valid Unicode.") from error
    return RawTable(
        path,
        list(map(str, names)) if named else None,
        [cells for cells, _ in read],
        np.arange(1, len(frame) + 1),
        "row",
        Declared({i: kind for i, (_, kind) in enumerate(read) if kind}),
        series=series,
    )


def _label_series(source: Source, frame: Any) -> Any:
    import pandas as pd

    labels = source.labels
    if isinstance(labels, list | tuple):
        labels = pd.Series(labels).array
    if np.shape(labels) not in ((len(frame),), (len(frame), 1)):
        raise InputError(
            f"{source.path}: it has {counted(len(frame), 'row')}, "
            f"and the labels have the shape {np.shape(labels)}. Give one label for each row."
        )
    if not isinstance(labels, pd.Series | pd.DataFrame):
        return pd.DataFrame(labels).iloc[:, 0].rename("label").set_axis(frame.index)
    if isinstance(source.data, pd.DataFrame) and not labels.index.equals(frame.index):
        raise InputError(
            f"{source.path}: the labels' index differs from the table's. "
            "Align the two, or give the labels as an array to match them by place."
        )
    series = labels if labels.ndim == 1 else labels.iloc[:, 0]
    return series.rename("label" if series.name is None else series.name).set_axis(frame.index)


def read_frame(source: Source) -> RawTable:
    import pandas as pd

    data = source.data
    named = hasattr(data, "columns")
    check_size(source.path, *data.shape)
    if not isinstance(data, pd.DataFrame):
        if hasattr(data, "to_pandas"):
            data = data.to_pandas()
        data = pd.DataFrame(data.toarray() if hasattr(data, "toarray") else data)
    if source.labels is None:
        return table_of(source.path, data, named)
    table = table_of(source.path, pd.concat([data, _label_series(source, data)], axis=1), named)
    table.declared.label = len(table.columns) - 1
    table.declared.all_features = not named
    return table
