"""Puts the program, the extension and their licences into the wheel."""

import os
import shutil
import subprocess
import sysconfig
import zlib
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class ProgramHook(BuildHookInterface):  # type: ignore[misc, unused-ignore]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            raise RuntimeError("tablebayes holds a compiled program, so it cannot be editable; install it without -e")
        if not (shutil.which("go") and shutil.which("make")):
            raise RuntimeError("building tablebayes needs Go, make, and a C and C++ compiler; or install a ready wheel")
        # `make wheel` has just built both. Otherwise what lies in bin/ may be stale.
        if not os.environ.get("TABLEBAYES_BUILT"):
            subprocess.run(["make", "build", "extension"], cwd=self.root, check=True)
        built = Path(self.root) / "bin"
        with (built / "THIRD_PARTY_LICENSES").open("wb") as licences:
            subprocess.run(["mk/licences.sh"], cwd=self.root, stdout=licences, check=True)
        for name in ("pipeline", "bn.duckdb_extension", "THIRD_PARTY_LICENSES"):
            build_data["force_include"][str(built / name)] = f"tablebayes/bin/{name}"

        # Nothing links to Python, so one wheel serves every version of it on this platform.
        platform = sysconfig.get_platform().replace("-", "_").replace(".", "_")
        build_data.update(pure_python=False, tag=f"py3-none-{platform}")
        # Hatchling has no setting for this. The usual level takes several times as long, for a slightly smaller file.
        vars(zlib)["Z_DEFAULT_COMPRESSION"] = zlib.Z_BEST_SPEED
