"""Run the sections of the benchmark. `make bench-accuracy` installs what they need."""

import argparse
import shlex
import tempfile
from collections.abc import Callable
from pathlib import Path

from common import PIPELINE

from accuracy import averages, graphs, probabilities, scores
from accuracy.tables import TABLES, Run

# A section is a module with a function that prints its tables. The sections share the splits and their models.
SECTIONS: dict[str, Callable[[Run], None]] = {
    "probabilities": probabilities.report,
    "averages": averages.report,
    "scores": scores.report,
    "graphs": graphs.report,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m accuracy")
    parser.add_argument("--packages", type=Path, required=True, help="the folder that holds the tables' packages")
    parser.add_argument("--sections", nargs="+", choices=SECTIONS, default=list(SECTIONS))
    parser.add_argument("--tables", nargs="+", choices=TABLES, default=list(TABLES))
    parser.add_argument("--seed", type=int, default=1, help="decides the splits, questions and samples")
    parser.add_argument("--pipeline", type=Path, default=PIPELINE, help="the program to measure")
    parser.add_argument("--build", type=shlex.split, default=[], help="flags for each build, as in --build='--states 8'")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        run = Run(args.pipeline, args.build, args.packages, args.tables, Path(scratch), args.seed)
        for section in args.sections:
            SECTIONS[section](run)


if __name__ == "__main__":
    main()
