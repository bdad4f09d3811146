"""Run the sections of the benchmark. `make bench-accuracy` installs what they need."""

import argparse
import shlex
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

from common import PIPELINE

from accuracy import probabilities
from accuracy.tables import TABLES, Settings, Split

# A section is a module with a function that prints its tables. The sections share the splits and their models.
SECTIONS: dict[str, Callable[[Sequence[Split]], None]] = {
    "probabilities": probabilities.report,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m accuracy")
    parser.add_argument("--packages", type=Path, required=True, help="the folder that holds the tables' packages")
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--seed", type=int, default=1, help="settles the splits and the questions")
    parser.add_argument("--pipeline", type=Path, default=PIPELINE, help="the program to measure")
    parser.add_argument("--build", type=shlex.split, default=[], help="flags for each build, as in --build='--states 8'")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        settings = Settings(args.pipeline, args.build, args.packages, Path(scratch), args.seed)
        splits = [Split(name, settings) for name in args.tables]
        for section in args.sections:
            SECTIONS[section](splits)


if __name__ == "__main__":
    main()
