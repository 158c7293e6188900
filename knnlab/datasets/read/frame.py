"""DataFrames and arrays. Their dtypes stand, and the caller's data is only ever read."""

from pathlib import Path
from typing import Any

import numpy as np

from knnlab.datasets.source import Source
from knnlab.datasets.table import TEXT, Declared, Kind, RawTable, cell_text, check_size
from knnlab.errors import InputError, counted

_EXACT_WHOLE = 2**53  # longer whole numbers would be rounded as floats, so they stay text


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


def _numbers(series: Any) -> np.ndarray | None:
    dtype = np.dtype(getattr(series.dtype, "numpy_dtype", series.dtype))
    if dtype.kind == "f":
        values = series.to_numpy(dtype, na_value=np.nan)
        return _as_written(values) if dtype.itemsize < 8 else values.astype(np.float64, copy=False)
    values = series.to_numpy(np.float64, na_value=np.nan) if series.hasnans else series.to_numpy()
    return None if (np.abs(values) > _EXACT_WHOLE).any() else values


def _column(series: Any) -> tuple[np.ndarray, Kind | None]:
    import pandas as pd

    if isinstance(series.dtype, pd.SparseDtype):
        series = series.sparse.to_dense()
    series = series.infer_objects()
    if series.dtype.kind in "iuf" and (numbers := _numbers(series)) is not None:
        return numbers, "numbers"
    values = series.to_numpy(object, na_value=None)
    types = set(map(type, values)) - {type(None)}
    if types & {list, tuple, dict, set, np.ndarray}:
        return np.full(len(values), "", TEXT), "lists"
    if types == {str}:
        cells = np.where(series.isna(), "", values).astype(TEXT)
    else:
        cells = np.array(list(map(cell_text, values)), TEXT)
    if isinstance(series.dtype, pd.CategoricalDtype):
        return cells, "categories"
    return cells, "text" if types <= {str, bytes} else None


def table_of(path: Path, frame: Any, named: bool = True) -> RawTable:
    """A DataFrame's cells. An index counts as a column only if it has a name."""
    check_size(path, *frame.shape)
    levels = [level for level, name in enumerate(frame.index.names) if name is not None]
    series = [frame.index.get_level_values(level).to_series() for level in levels]
    series = [index for index in series if index.name not in frame.columns]
    series += [column for _, column in frame.items()]
    try:
        read = list(map(_column, series))
    except UnicodeEncodeError as error:
        raise InputError(f"{path}: the text {error.object[:60]!a} is not valid Unicode.") from error
    return RawTable(
        path,
        [str(column.name) for column in series] if named else None,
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
