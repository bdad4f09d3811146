"""Carries tables to and from the program as Arrow. No library is imported until a table needs it."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ._errors import InputError


def is_path(table: Any) -> bool:
    return isinstance(table, str | os.PathLike)


def location(path: str | os.PathLike[str]) -> str:
    """Makes a path independent of the working directory, and leaves a URL as it is."""
    text = os.fspath(path)
    return text if "://" in text else os.path.abspath(os.path.expanduser(text))


def _is(table: Any, library: str, name: str) -> bool:
    return library in sys.modules and isinstance(table, getattr(sys.modules[library], name))


def to_arrow(table: Any) -> Any:
    """Reads a frame into a pyarrow Table. A relation or a stream is read once."""
    import pyarrow as pa

    if _is(table, "pandas", "DataFrame"):
        return _from_pandas(table)
    if _is(table, "polars", "LazyFrame"):
        return table.collect().to_arrow()
    if _is(table, "polars", "DataFrame"):
        return table.to_arrow()
    if hasattr(table, "__arrow_c_stream__") and not (_is(table, "pandas", "Series") or _is(table, "polars", "Series")):
        return pa.table(table)
    raise InputError(
        f"a {type(table).__name__} is not a table; give a pandas or Polars frame, an Arrow table, a DuckDB relation or a path"
    )


def _from_pandas(frame: Any) -> Any:
    """Takes a named index as a column, and leaves out an unnamed one, which only numbers the rows."""
    import pyarrow as pa

    levels = [name for name in frame.index.names if name is not None and name not in frame.columns]
    named = [(name, frame.index.get_level_values(name)) for name in levels] + list(frame.items())
    columns = []
    for name, values in named:
        if values.dtype == "category" and values.dtype.categories.inferred_type == "interval":
            values = values.array.rename_categories(str)  # the ranges of pandas.cut, which Arrow would nest
        try:
            columns.append(pa.array(values, from_pandas=True))
        except (pa.ArrowException, OverflowError) as error:
            raise InputError(f"column {name!r} has no one type ({error}); convert it, as with astype('string')") from None
    return pa.Table.from_arrays(columns, names=[str(name) for name, _ in named])


@contextmanager
def scratch() -> Iterator[Path]:
    """Gives a folder that only this user can read, and removes it afterwards."""
    with TemporaryDirectory(prefix="tablebayes-") as folder:
        yield Path(folder)


def write(rows: Any, folder: Path) -> str:
    """Writes a pyarrow Table for the program to read, and returns its path."""
    import pyarrow as pa

    path = str(folder / "frame.arrows")
    with pa.ipc.new_stream(path, rows.schema) as writer:
        writer.write_table(rows, max_chunksize=1 << 16)
    return path


def as_file(table: Any, folder: Path) -> str:
    """Returns a path from which the program can read any kind of table."""
    return location(table) if is_path(table) else write(to_arrow(table), folder)


def read(path: Path) -> Any:
    import pyarrow as pa

    with pa.OSFile(str(path)) as file:
        return pa.ipc.open_stream(file).read_all()


def with_columns(table: Any, rows: Any, added: Any) -> Any:
    """Returns a table's own kind of frame, with columns added. `rows` is what to_arrow made of the table."""
    if _is(table, "pandas", "DataFrame"):
        result = table.copy()
        for name, column in added.to_pandas().items():
            result[name] = column.array  # by position, since an index may repeat
        return result
    if _is(table, "polars", "DataFrame"):
        return table.hstack(sys.modules["polars"].from_arrow(added))
    for field, column in zip(added.schema, added.columns, strict=True):
        rows = rows.append_column(field, column)
    if _is(table, "polars", "LazyFrame"):
        return sys.modules["polars"].from_arrow(rows).lazy()
    if _is(table, "duckdb", "DuckDBPyRelation"):
        return sys.modules["duckdb"].from_arrow(rows)
    if _is(table, "pyarrow", "RecordBatch"):
        pa = sys.modules["pyarrow"]
        return pa.RecordBatch.from_arrays([column.combine_chunks() for column in rows.columns], schema=rows.schema)
    return rows
