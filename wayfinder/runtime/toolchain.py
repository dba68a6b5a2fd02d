"""A Lean installation, and how one file is elaborated with it."""

import os
import shutil
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wayfinder.errors import WayfinderError


@dataclass(frozen=True)
class Toolchain:
    root: Path  # what `lean --print-prefix` prints
    version: str
    githash: str

    def program(self, name: str) -> Path:
        return self.root / "bin" / name

    def environment(self, search_path: tuple[Path, ...] = ()) -> dict[str, str]:
        """The environment for a process of this toolchain that imports from `search_path`."""
        return {
            **os.environ,
            "PATH": os.pathsep.join([str(self.root / "bin"), os.environ.get("PATH", "")]),
            "LEAN_SYSROOT": str(self.root),
            "LEAN_PATH": os.pathsep.join(map(str, search_path)),
        }


@dataclass(frozen=True)
class LeanFile:
    """A file, with all that its own project would elaborate it with."""

    path: Path
    module: str
    toolchain: Toolchain
    root: Path  # the folder that Lean runs in
    search_path: tuple[Path, ...] = ()  # folders of compiled modules, the toolchain's aside
    source_path: tuple[Path, ...] = ()  # folders that hold their sources, the toolchain's too
    setup: Mapping[str, Any] = field(default_factory=dict)  # what `lake setup-file` gave; empty outside a project


def find_toolchain() -> Toolchain:
    """The `lean` on PATH."""
    if not (lean := shutil.which("lean")):
        raise WayfinderError("There is no `lean` on PATH.")
    root, version, githash = (
        subprocess.run([lean, flag], capture_output=True, encoding="utf-8", check=True).stdout.strip()
        for flag in ("--print-prefix", "--short-version", "--githash")
    )
    return Toolchain(Path(root), version, githash)
