"""Measure how time, memory and a model's size grow with a table, and print the tables in docs/benchmarks.md.

It needs about 3 GB of temporary disk.
"""

import tempfile
from pathlib import Path

from common import FLIGHTS, PIPELINE, duration, header, output, row, time_and_memory


def tall(rows: int) -> str:
    """The flights over and over, with a twentieth column and each copy's delays moved a little."""
    noise = "(hash(copy, flight, dep_time) % 7)::INT - 3"
    return f"""SELECT f.* REPLACE (2000 + copy % 24 AS year, dep_delay + {noise} AS dep_delay, arr_delay + {noise} AS arr_delay),
        round(distance * 0.11 + hash(copy, flight, day) % 9000 / 100, 2) AS fare
        FROM '{FLIGHTS}' f, range({rows // 336_776 + 1}) r(copy) LIMIT {rows}"""


def wide(rows: int, columns: int) -> str:
    """Columns that each share a hidden cause with the next, and another with every twentieth."""

    def cause(name: str) -> str:
        return f"md5_number_lower(i || '{name}') % 100"

    causes = ", ".join(f"{cause(f'u{c}')} AS u{c}" for c in range(columns + 21))
    sums = ", ".join(f"(u{c} + u{c + 1} + u{columns + 1 + c % 20})::INT AS c{c}" for c in range(columns))
    return f"SELECT {sums} FROM (SELECT {causes} FROM range({rows}) r(i))"


def build(scratch: Path, shape: str, query: str) -> float:
    """Leave the query's rows in table.parquet and their model in m.bn, and return the build's time."""
    table, model = scratch / "table.parquet", scratch / "m.bn"
    output(PIPELINE, "sql", f"COPY ({query}) TO '{table}'")
    seconds, memory = time_and_memory(PIPELINE, "build", "-q", "--table", table, "--out", model)
    size = sum(path.stat().st_size for path in (model / "current").rglob("*") if path.is_file())
    row([f"Build {shape}", duration(seconds), f"{memory:,.0f} MB", f"{size / 1e6:,.0f} MB"])
    return seconds


def score(scratch: Path, shape: str) -> float:
    """Score the table that was built last, and return the time."""
    scored = scratch / "scored.parquet"
    seconds, memory = time_and_memory(
        *(PIPELINE, "score", "-q", scratch / "m.bn", "--table", scratch / "table.parquet"),
        *("--target", "arr_delay > 15", "--out", scored),
    )
    scored.unlink()
    row([f"Score {shape}", duration(seconds), f"{memory:,.0f} MB", ""])
    return seconds


def copy(scratch: Path, shape: str) -> float:
    """Time DuckDB's own copy of that table: the same DuckDB, on as many threads, with its default settings."""
    copied = scratch / "copied.parquet"
    defaults = "SET enable_external_file_cache = true"  # which `pipeline sql` turns off
    statement = f"COPY (FROM '{scratch / 'table.parquet'}') TO '{copied}'"
    seconds, memory = time_and_memory(PIPELINE, "sql", f"{defaults}; {statement}")
    copied.unlink()
    row([f"DuckDB's `COPY` of {shape}", duration(seconds), f"{memory:,.0f} MB", ""])
    return seconds


def main() -> None:
    header("Work", "Time", "Peak memory", "Size of the run")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        build(scratch, "336,776 × 19", f"FROM '{FLIGHTS}'")
        narrow = build(scratch, "5,000 × 100", wide(5_000, 100))
        broad = build(scratch, "5,000 × 1,000", wide(5_000, 1_000))
        build(scratch, "100,000 × 200", wide(100_000, 200))
        short = build(scratch, "5,000,000 × 20", tall(5_000_000))
        long = build(scratch, "50,000,000 × 20", tall(50_000_000))
        scoring = score(scratch, "50,000,000 × 20")
        copying = copy(scratch, "50,000,000 × 20")

    header("Comparison", "Ratio of the times")
    row(["Ten times the columns: 1,000 against 100, on 5,000 rows", f"{broad / narrow:.1f}"])
    row(["Ten times the rows: 50,000,000 against 5,000,000", f"{long / short:.1f}"])
    row(["Scoring 50,000,000 rows, against DuckDB's `COPY`", f"{scoring / copying:.2f}"])


if __name__ == "__main__":
    main()
