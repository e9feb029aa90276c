"""Tables on their way in from Python, and out again. pandas is used only if the caller has it."""

import sys
from collections.abc import Mapping
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..files.columns import Columns
from ..files.plant.time_columns import names_time
from ..runtime.errors import InputError, NoRows

# A pandas frame, a dict of equal columns, an array of rows or of records, or a file's path.
Table = Any


def is_pandas(value: object, kind: str = "DataFrame") -> bool:
    pandas = sys.modules.get("pandas")
    return pandas is not None and isinstance(value, getattr(pandas, kind))


def taken(table: Table, name: str = "the table", order: list[str] | None = None) -> Path | Columns:
    """What the readers take. A plain array's columns are those in `order`, or else 0, 1, …"""
    if isinstance(table, str | PathLike):
        return Path(table)
    if is_pandas(table, "Series"):
        table = table.to_frame("value" if table.name is None else table.name)
    if isinstance(table, Mapping) and table and all(is_pandas(c, "Series") for c in table.values()):
        table = sys.modules["pandas"].concat(table, axis=1, sort=False)
    if order and is_pandas(table) and list(table.columns) == list(range(len(order))):
        table = table.set_axis(order, axis=1)
    dated = uneven = False
    if is_pandas(table):
        named = [*_index_columns(table), *table.items()]
        dated = table.index.dtype.kind == "M" and len(named) > table.shape[1]
        steps = np.diff(table.index.astype(float)) if table.index.dtype.kind in "iu" else []
        uneven = len(set(steps)) > 1 or min(steps, default=1) <= 0
    elif isinstance(table, Mapping):
        named = list(table.items())
    elif fields := getattr(getattr(table, "dtype", None), "names", None):
        named = [(field, table[field]) for field in fields]
    else:
        named = _array_columns(table, name, order)
    header = [" ".join(str(heading).split()) for heading, _ in named]
    arrays = [_cells(column) for _, column in named]
    if not (rows := arrays[0].size if arrays else 0):
        raise NoRows(f"{name} has no rows. Give at least one.")
    for heading, array in zip(header, arrays, strict=True):
        if array.shape != (rows,):
            raise InputError(f"{heading} is not {rows} numbers. Give equal columns.")
    return Columns(name, header, arrays, header[0] if dated else None, bool(uneven))


def taken_lab(table: Table) -> Path | Columns:
    """The index does not settle its times: that may say when the results were reported."""
    lab = taken(table, "the lab's table")
    return replace(lab, time=None) if isinstance(lab, Columns) else lab


def as_rows(table: Table) -> Table:
    """A Series under the columns' names is one row of a frame."""
    if is_pandas(table, "Series") and table.index.dtype.kind == "O":
        return table.to_frame().T.infer_objects()
    return table


def _array_columns(table: Any, name: str, order: list[str] | None) -> list[tuple[Any, Any]]:
    try:
        array = np.asarray(table)
    except ValueError:
        raise InputError(f"the rows of {name} differ in length. Give equal ones.") from None
    array = np.atleast_2d(array) if order else array
    if array.ndim != 2 or (order and array.shape[1] != len(order)):
        wanted = f"{len(order)} columns, from {order[0]} on" if order else "rows and columns"
        raise InputError(f"{name} has the shape {array.shape}. Give {wanted}, or named columns.")
    return list(zip(order or range(array.shape[1]), array.T, strict=True))


def _index_columns(frame: Any) -> list[tuple[Any, Any]]:
    """The levels of the index as a file would have them, but for numbers that only label rows."""
    named = []
    for k, heading in enumerate(frame.index.names):
        level = frame.index.get_level_values(k)
        level = level.to_timestamp() if is_pandas(level, "PeriodIndex") else level
        if level.dtype.kind == "m":
            heading, level = "elapsed (s)", level.total_seconds()
        elif heading is None:
            heading = "time" if level.dtype.kind == "M" else ""
        if heading in frame.columns:
            if np.array_equal(frame[heading], level):
                continue
            heading = ""
        if level.dtype.kind not in "iuf" or frame.index.nlevels > 1 or names_time(str(heading)):
            named.append((heading, level))
    return named


def _cells(column: Any) -> NDArray[Any]:
    """Numbers, or else text in which a missing value is empty. One value is a column of one."""
    if is_pandas(column, "Series") or is_pandas(column, "Index"):
        if column.dtype.kind in "biuf" and column.hasnans:
            column = column.to_numpy(float, na_value=np.nan)
        elif column.dtype.kind not in "biuf":
            column = np.where(column.isna(), "", column.astype(str).to_numpy(object))
    if np.ma.isMaskedArray(column):
        column = np.ma.filled(column.astype(float), np.nan)
    array: NDArray[Any] = np.atleast_1d(column)
    if array.dtype.kind in "biuf":
        return array.astype(int) if array.dtype.kind == "b" else array
    texts = ["" if cell is None else str(cell) for cell in array.ravel()]
    return np.array(texts, object).reshape(array.shape)


def like(table: Table, columns: dict[str, Any], indexed: bool = True) -> Table:
    """The columns as a frame, on the same index, if the table is a frame."""
    if not is_pandas(table):
        return columns
    return sys.modules["pandas"].DataFrame(columns, table.index if indexed else None)


def from_records(names: list[str], records: list[dict[str, Any]]) -> dict[str, Any]:
    """A column for each name. Lists, which may differ in length, stay lists."""
    columns = {name: [record[name] for record in records] for name in names}
    return {
        name: np.fromiter(cells, object) if list in map(type, cells) else np.array(cells)
        for name, cells in columns.items()
    }
