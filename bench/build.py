"""Measures the program's size, and the CPU time of the first `make build extension` on a new machine.

It builds a copy of the working tree with an empty cache. Modules are downloaded first, and that is not timed.
"""

import os
import resource
import shutil
import subprocess
import tempfile
from pathlib import Path

from common import ROOT, header, row


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def main() -> None:
    subprocess.run(["go", "mod", "download"], cwd=ROOT, check=True)
    with tempfile.TemporaryDirectory() as scratch:
        # In a tree whose bin/ holds no program, Go cannot skip the linking.
        tree = Path(scratch) / "tree"
        shutil.copytree(ROOT, tree, ignore=shutil.ignore_patterns(".*", "bin", "dist"))
        environment = {**os.environ, "GOCACHE": str(Path(scratch) / "cache")}
        before = children_cpu_seconds()
        subprocess.run(["make", "--silent", "build", "extension"], cwd=tree, env=environment, check=True)
        seconds = children_cpu_seconds() - before
        size = (tree / "bin/pipeline").stat().st_size
    header("Work", "Figure")
    row(["The program as `make build` leaves it", f"{size / 1e6:.0f} MB"])
    row(["The first `make build extension` on a new machine", f"{seconds / 60:.1f} CPU minutes"])


if __name__ == "__main__":
    main()
