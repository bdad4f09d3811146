"""Makes DuckDB connections that have the extension's functions."""

import ctypes
import os
import weakref
from typing import TYPE_CHECKING

from ._errors import Error
from ._program import EXTENSION

if TYPE_CHECKING:
    import duckdb

# The id of the process that loaded the extension. A fork inherits its code, but not the threads that the code needs.
_loaded_by: int | None = None
_connections: "weakref.WeakSet[duckdb.DuckDBPyConnection]" = weakref.WeakSet()


def _after_fork() -> None:
    """Keeps a fork from ever freeing the parent's connections, which would crash it as it exits."""
    for connection in _connections:
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(connection))


os.register_at_fork(after_in_child=_after_fork)


def connect(run: str, database: str) -> "duckdb.DuckDBPyConnection":
    global _loaded_by
    if _loaded_by not in (None, os.getpid()):
        raise Error(
            "the SQL functions cannot run in a fork of a process that has called connect(); "
            "call it only after the fork, or use multiprocessing's spawn method"
        )
    import duckdb

    try:
        connection = duckdb.connect(database, config={"allow_unsigned_extensions": True, "autoinstall_known_extensions": False})
        _loaded_by = os.getpid()
        connection.load_extension(EXTENSION)
        connection.execute("SET VARIABLE model = ?", [run])
    except duckdb.Error as error:
        raise Error(f"cannot connect to {database} with the SQL functions: {error}") from error
    _connections.add(connection)
    return connection
