"""What the benchmarks share: running programs, timing, and printing tables."""

import os
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median

ROOT = Path(__file__).resolve().parent.parent
PIPELINE = ROOT / "bin/pipeline"
FLIGHTS = ROOT / "fixtures/airlines.parquet"


def output(*command: object) -> str:
    return subprocess.run([str(word) for word in command], check=True, stdout=subprocess.PIPE, text=True).stdout


def timed(work: Callable[[], object], repeats: int = 1) -> float:
    """The median wall time, in seconds."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return median(times)


def timed_in_turn(works: Sequence[Callable[[], object]], repeats: int) -> list[float]:
    """The median wall time of each, run turn about so that a busy moment slows them alike."""
    rounds = [[timed(work) for work in works] for _ in range(repeats)]
    return [median(times) for times in zip(*rounds, strict=True)]


def time_and_memory(*command: object) -> tuple[float, float]:
    """A program's wall time in seconds, and its peak resident memory in MB."""
    start = time.perf_counter()
    process = subprocess.Popen([str(word) for word in command], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise subprocess.CalledProcessError(status, process.args)
    return time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e6


def duration(seconds: float) -> str:
    for unit, size in (("s", 1.0), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size or unit == "µs":
            return f"{seconds / size:.3g} {unit}"
    raise AssertionError


def row(cells: Sequence[str]) -> None:
    print("| " + " | ".join(cells) + " |", flush=True)


def header(*names: str) -> None:
    print()
    row(names)
    print("|" + "---|" * len(names))
