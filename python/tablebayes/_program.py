"""Runs the program that the wheel holds, for work on whole tables."""

import csv
import io
import json
import os
import subprocess
import sys
import tempfile
import warnings
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from ._errors import BY_EXIT_CODE, Error, TablebayesWarning

PROGRAM = str(Path(__file__).parent / "bin" / "pipeline")
EXTENSION = str(Path(__file__).parent / "bin" / "bn.duckdb_extension")

Progress: TypeAlias = bool | Callable[[str, int, int], None]

# These flags read their values as CSV, so a name with a comma in it must be quoted.
NAME_LISTS = {"include", "exclude", "ignore", "given_columns"}
# An interrupted command has this many seconds to remove its unfinished files.
PATIENCE = 10


def main() -> None:
    """Becomes the program. This is the `pipeline` command that the wheel installs."""
    os.execv(PROGRAM, ["pipeline", *sys.argv[1:]])


def flags(options: Mapping[str, Any]) -> list[str]:
    """Spells keyword arguments as flags. A list or a dict repeats its flag, and None leaves it out."""
    return [f"--{name.replace('_', '-')}={text}" for name, value in options.items() for text in _uses(name, value)]


def _is_list(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, str)


def _uses(name: str, value: Any) -> list[str]:
    if value is None:
        return []
    if isinstance(value, Mapping):
        return [f"{key}={_text(item)}" for key, item in value.items()]
    if _is_list(value):
        return [_text([item] if name in NAME_LISTS else item) for item in value]
    return [_text(value)]


def _text(value: Any) -> str:
    if not _is_list(value):
        return str(value)
    line = io.StringIO()
    csv.writer(line).writerow(value)
    return line.getvalue().removesuffix("\r\n")


def failure(printed: Mapping[str, Any]) -> Error:
    """Makes an exception of the error that a command printed, without the usage that it shows in a shell."""
    message = printed["error"].partition("\nusage: ")[0]
    return BY_EXIT_CODE.get(printed["exit_code"], Error)(message)


def run(command: str, options: Mapping[str, Any], *, model: str | None = None, progress: Progress) -> tuple[int, dict[str, Any]]:
    """Runs a command to its end. Returns its exit code and its JSON, unless that is an error, which is raised."""
    arguments = [PROGRAM, command, *flags(options), "--json", "--log-format=json"]
    if model is not None:
        arguments += ["--", model]
    log = _Log(progress)
    with tempfile.TemporaryFile() as output:
        # In a session of its own the command is interrupted once, by us. A second signal would kill it untidily.
        process = subprocess.Popen(
            arguments, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE, start_new_session=True
        )
        try:
            for line in process.stderr or ():
                log.add(line)
            process.wait()
        finally:
            _stop(process)
            log.erase()
        output.seek(0)
        text = output.read()
    for message in log.warnings:
        warnings.warn(message, TablebayesWarning, stacklevel=3)
    if not text.endswith(b"\n"):
        message = "".join(log.other).strip().removeprefix("pipeline: ")
        message = message or f"the program ended with status {process.returncode}; it may have run out of memory"
        raise failure({"error": message, "exit_code": process.returncode})
    printed: dict[str, Any] = json.loads(text)
    if "error" in printed:
        raise failure(printed)
    return process.returncode, printed


def _stop(process: subprocess.Popen[bytes]) -> None:
    try:
        process.terminate()
        process.communicate(timeout=PATIENCE)
    except subprocess.TimeoutExpired:
        pass
    finally:
        process.kill()
        process.wait()


class _Log:
    """Sorts a command's log into progress, notes, warnings and the rest, and shows the first two as they come."""

    def __init__(self, progress: Progress) -> None:
        self.warnings: list[str] = []
        self.other: list[str] = []
        self._report = progress if callable(progress) else self._draw
        is_notebook = type(sys.stderr).__module__.startswith("ipykernel")
        is_terminal = sys.stderr is not None and sys.stderr.isatty()
        self._is_shown = progress is True and (is_notebook or is_terminal)
        self._width = 0

    def add(self, line: bytes) -> None:
        if not line.startswith(b'{"time":') or not line.endswith(b"\n"):
            self.other.append(line.decode(errors="replace"))
            return
        record = json.loads(line)
        details = [f"{key}={value}" for key, value in record.items() if key not in ("time", "level", "msg")]
        text = " ".join([record["msg"], *details])
        if record["level"] == "WARN":
            self.warnings.append(text)
        elif record["level"] == "ERROR":
            self.other.append(record["msg"])
        elif record["msg"] in ("started", "working"):
            self._report(record["stage"], record.get("done", 0), record.get("total", 0))
        elif self._is_shown:
            self.erase()
            print(text, file=sys.stderr)

    def _draw(self, stage: str, done: int, total: int) -> None:
        if self._is_shown:
            text = f"{stage}: {done / total:.0%}" if total > 0 else f"{stage}..."
            print("\r" + text.ljust(self._width), end="", file=sys.stderr, flush=True)
            self._width = len(text)

    def erase(self) -> None:
        if self._width:
            print("\r" + " " * self._width + "\r", end="", file=sys.stderr, flush=True)
            self._width = 0
