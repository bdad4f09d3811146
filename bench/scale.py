"""Measure how time, memory and a model's size grow with a table, and print the table in docs/benchmarks.md.

It needs about 3 GB of temporary disk.
"""

import tempfile
from pathlib import Path

from common import FLIGHTS, PIPELINE, duration, header, output, row, time_and_memory

WIDE_ROWS, WIDE_COLUMNS = 100_000, 200


def tall(rows: int) -> str:
    """The flights over and over, with a twentieth column and each copy's delays moved a little."""
    noise = "(hash(copy, flight, dep_time) % 7)::INT - 3"
    return f"""SELECT f.* REPLACE (2000 + copy % 24 AS year, dep_delay + {noise} AS dep_delay, arr_delay + {noise} AS arr_delay),
        round(distance * 0.11 + hash(copy, flight, day) % 9000 / 100, 2) AS fare
        FROM '{FLIGHTS}' f, range({rows // 336_776 + 1}) r(copy) LIMIT {rows}"""


def wide() -> str:
    """Columns that each share a hidden cause with the next, and another with every twentieth."""

    def cause(name: str) -> str:
        return f"md5_number_lower(i || '{name}') % 100"

    causes = ", ".join(f"{cause(f'u{c}')} AS u{c}" for c in range(WIDE_COLUMNS + 21))
    columns = ", ".join(f"(u{c} + u{c + 1} + u{WIDE_COLUMNS + 1 + c % 20})::INT AS c{c}" for c in range(WIDE_COLUMNS))
    return f"SELECT {columns} FROM (SELECT {causes} FROM range({WIDE_ROWS}) r(i))"


def measure(scratch: Path, name: str, query: str) -> None:
    table, model = scratch / "table.parquet", scratch / "m.bn"
    output(PIPELINE, "sql", f"COPY ({query}) TO '{table}'")
    seconds, memory = time_and_memory(PIPELINE, "build", "-q", "--table", table, "--out", model)
    size = sum(path.stat().st_size for path in (model / "current").rglob("*") if path.is_file())
    row([name, duration(seconds), f"{memory:,.0f} MB", f"{size / 1e6:,.0f} MB"])


def main() -> None:
    header("Work", "Time", "Peak memory", "Size of the run")
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        measure(scratch, "Build 336,776 × 19", f"FROM '{FLIGHTS}'")
        measure(scratch, f"Build {WIDE_ROWS:,} × {WIDE_COLUMNS}", wide())
        measure(scratch, "Build 5,000,000 × 20", tall(5_000_000))
        measure(scratch, "Build 50,000,000 × 20", tall(50_000_000))
        seconds, memory = time_and_memory(
            *(PIPELINE, "score", "-q", scratch / "m.bn", "--table", scratch / "table.parquet"),
            *("--target", "arr_delay > 15", "--out", scratch / "scored.parquet"),
        )
        row(["Score 50,000,000 × 20", duration(seconds), f"{memory:,.0f} MB", ""])


if __name__ == "__main__":
    main()
