"""Builds and opens models. Every number comes from the program; this module only carries requests to it."""

import atexit
import copy
import os
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any, Literal, Self, TypeAlias, TypeVar, overload

from . import _frames, _program, _sql
from ._display import Card, Table
from ._errors import Error, InputError
from ._program import Progress
from ._results import Answer, Comparison, Drift, Groups, Why, answered
from ._session import Session

if TYPE_CHECKING:
    import duckdb
    import pyarrow

Location: TypeAlias = str | os.PathLike[str]
Texts: TypeAlias = str | Iterable[str]
Order: TypeAlias = Literal["desc", "asc", "group"]
Frame = TypeVar("Frame")


def build(
    table: Any = None,
    *,
    target: Texts | None = None,
    out: Location | None = None,
    progress: Progress = True,
    **options: Any,
) -> "Model":
    """Learns a model from a pandas or Polars frame, an Arrow table, a DuckDB relation or a path, and opens it.

    The other options are the flags of `pipeline build`, with underscores: `exclude=["id"]`, `keep_rows=0`. With
    neither `out` nor `config`, the model is temporary, and lasts until it is closed or Python ends.
    """
    temporary = _TemporaryFolder() if out is None and options.get("config") is None else None
    if temporary:
        out = os.path.join(temporary.path, "model.bn")
    try:
        with _frames.scratch() as folder:
            options["table"] = None if table is None else _frames.as_file(table, folder)
            options.update(target=target, out=None if out is None else _frames.location(out))
            summary = _program.run("build", options, progress=progress)[1]
        model = Model(summary["model"])
    except BaseException:
        if temporary:
            temporary.remove()
        raise
    model.summary, model._temporary = summary, temporary
    return model


def open(path: Location) -> "Model":
    """Opens the current run of a model, in a folder or at a bucket's URL."""
    return Model(path)


class _TemporaryFolder:
    """Lasts until Python ends, even if its model is collected, since a connection or another process may read it."""

    def __init__(self) -> None:
        self.path = tempfile.mkdtemp(prefix="tablebayes-")
        self._owner = os.getpid()
        atexit.register(self.remove)

    def remove(self) -> None:
        if os.getpid() == self._owner:
            shutil.rmtree(self.path, ignore_errors=True)


class Model:
    """One run of a model, open for questions. It may be shared by threads, inherited by a fork, or pickled."""

    def __init__(self, path: Location) -> None:
        self.path = _frames.location(path)
        # What `pipeline build --json` printed, if this model was just built.
        self.summary: dict[str, Any] | None = None
        self._temporary: _TemporaryFolder | None = None
        self._session = Session(self.path)

    @property
    def run_id(self) -> str:
        return str(self._session.description["run_id"])

    @property
    def columns(self) -> list[str]:
        """The columns that questions may name."""
        return [column["name"] for column in self._session.description["columns"]]

    def describe(self) -> dict[str, Any]:
        """Lists the columns with their values, units and states, the skipped columns and the declared targets."""
        return copy.deepcopy(self._session.description)

    @overload
    def query(
        self,
        target: str,
        given: str | None = None,
        *,
        by: Texts,
        order: Order | None = None,
        limit: int | None = None,
        do: Texts | None = None,
        adjust: Texts | None = None,
    ) -> Groups: ...

    @overload
    def query(
        self, target: str, given: str | None = None, *, versus: str, do: Texts | None = None, adjust: Texts | None = None
    ) -> Comparison: ...

    @overload
    def query(
        self,
        target: str,
        given: str | None = None,
        *,
        order: Order | None = None,
        limit: int | None = None,
        do: Texts | None = None,
        adjust: Texts | None = None,
    ) -> Answer: ...

    def query(
        self,
        target: str,
        given: str | None = None,
        *,
        by: Texts | None = None,
        versus: str | None = None,
        order: Order | None = None,
        limit: int | None = None,
        do: Texts | None = None,
        adjust: Texts | None = None,
    ) -> Any:
        """Answers for a SQL condition, an aggregate such as `avg(x)`, or a column's name, among the rows that meet `given`.

        `by` answers for each group, and `versus` compares the given with another. `do` imposes settings, each written
        COLUMN=VALUE, and `adjust` names the columns that affect both them and the target.
        """
        request = {"target": target, "given": given, "versus": versus, "order": order, "limit": limit}
        lists = {"by": _listed(by), "do": _listed(do), "adjust": _listed(adjust)}
        return answered(self._session.call("query", request | lists), request | lists)

    def ask(self, question: str) -> Answer | Groups | Comparison | Why:
        """Answers a question in English, with the built-in translator. Check the result's `reading`."""
        result: Answer | Groups | Comparison | Why = answered(self._session.call("ask", {"question": question}), {})
        return result

    def why(self, target: str, given: str | None = None, *, columns: Texts | None = None, exclude: Texts | None = None) -> Why:
        """Finds the columns that go with an outcome, and the segments of rows in which it is highest."""
        request = {"target": target, "given": given, "columns": _listed(columns), "exclude": _listed(exclude)}
        result: Why = answered(self._session.call("why", request), request)
        return result

    def sample(self, rows: int, given: str | None = None, *, seed: int = 1) -> "pyarrow.Table":
        """Draws synthetic rows that meet `given`. The same seed gives the same rows."""
        with _frames.scratch() as folder:
            out = folder / "sample.arrows"
            options = {"rows": rows, "given": given, "seed": seed, "out": out}
            _program.run("sample", options, model=self._run(), progress=False)
            return _frames.read(out)

    def drift(self, table: Any, *, progress: Progress = True, **options: Any) -> Drift:
        """Compares a table with the model. The options are the flags of `pipeline drift`, such as `threshold`.

        Drift raises nothing: test the result's `passed`.
        """
        with _frames.scratch() as folder:
            options["table"] = _frames.as_file(table, folder)
            exit_code, report = _program.run("drift", options, model=self._run(), progress=progress)
        return Drift({**report, "passed": exit_code == 0}, "The drift check")

    @overload
    def score(  # type: ignore[overload-overlap, unused-ignore]
        self,
        table: Location,
        target: str | None = None,
        *,
        reasons: int | None = None,
        predict: str | None = None,
        surprise: bool = False,
        given_columns: Texts | None = None,
        prefix: str | None = None,
        related_table: Mapping[str, Location] | None = None,
        progress: Progress = True,
    ) -> "pyarrow.Table": ...

    @overload
    def score(
        self,
        table: Frame,
        target: str | None = None,
        *,
        reasons: int | None = None,
        predict: str | None = None,
        surprise: bool = False,
        given_columns: Texts | None = None,
        prefix: str | None = None,
        related_table: Mapping[str, Location] | None = None,
        progress: Progress = True,
    ) -> Frame: ...

    def score(self, table: Any, target: str | None = None, *, progress: Progress = True, **options: Any) -> Any:
        """Returns the same kind of frame, with its rows and index in order and the scores added. A path gives Arrow.

        `target` adds `probability`, and `reasons=N` the N columns that move it most. `predict` adds a column's
        likeliest value, and `surprise` how unusual each row is. `given_columns` limits the evidence.
        """
        unknown = options.keys() - {"reasons", "predict", "surprise", "given_columns", "prefix", "related_table"}
        if unknown:
            raise InputError(f"score has no option {min(unknown)!r}")
        if not (target or options.get("predict") or options.get("surprise")):
            raise InputError("there is nothing to score; give target, predict or surprise")
        rows = None if _frames.is_path(table) else _frames.to_arrow(table)
        with _frames.scratch() as folder:
            out = folder / "scored.arrows"
            source = _frames.location(table) if rows is None else _frames.write(rows, folder)
            options.update(table=source, target=target, out=out)
            summary = _program.run("score", options, model=self._run(), progress=progress)[1]
            scored = _frames.read(out)
        if rows is None:
            return scored
        if scored.num_rows != rows.num_rows:
            raise Error(f"{scored.num_rows:,} scores came back for {rows.num_rows:,} rows")
        return _frames.with_columns(table, rows, scored.select(summary["added"]))

    def connect(self, database: Location = ":memory:") -> "duckdb.DuckDBPyConnection":
        """Returns a DuckDB connection with the SQL functions loaded. In it, `getvariable('model')` is this run."""
        return _sql.connect(self._run(), os.fspath(database))

    def save(self, path: Location) -> None:
        """Copies a local model, such as a temporary one, to a new folder."""
        self._session.check_open()
        destination = _frames.location(path)
        if "://" in self.path or "://" in destination:
            raise InputError("save copies between local folders; to publish to a bucket, build with out set to its URL")
        try:
            shutil.copytree(self.path, destination, symlinks=True)
        except OSError as error:
            raise InputError(f"cannot save the model in a new folder, {destination}: {error}") from error

    def close(self) -> None:
        """Ends the model's process, and removes the model if it is temporary."""
        self._session.close()
        if self._temporary:
            self._temporary.remove()

    def _run(self) -> str:
        self._session.check_open()
        return self._session.run

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> tuple[type["Model"], tuple[str]]:
        return Model, (self._run(),)

    def _card(self) -> Card:
        description = self._session.description
        rows = [[column["name"], column["kind"], _values(column)] for column in description["columns"]]
        notes = [f"Target {name}: {condition}" for name, condition in description.get("targets", {}).items()]
        skipped = [[name, reason] for name, reason in description.get("skipped", {}).items()]
        name = "A temporary model" if self._temporary else os.path.basename(self.path)
        tables = [Table(["column", "kind", "values"], rows), Table(["skipped", "reason"], skipped)]
        return Card(f"{name}: {description['total_rows']:,} rows, {len(rows):,} variables", tables, notes)

    def __repr__(self) -> str:
        return f"<tablebayes.Model {self.path!r}, run {self.run_id}>"

    def _repr_html_(self) -> str:
        return self._card().html()


def _listed(texts: Texts | None) -> list[str] | None:
    if texts is None:
        return None
    return [texts] if isinstance(texts, str) else list(texts)


def _values(column: Mapping[str, Any], most: int = 6) -> str:
    if "min" in column:
        return f"{column['min']} to {column['max']} {column.get('unit', '')}".strip()
    values = column.get("values", [])
    return ", ".join(values[:most]) + (f" and {len(values) - most:,} more" if len(values) > most else "")
