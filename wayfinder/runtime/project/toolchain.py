"""A Lean installation, and how one file is elaborated with it."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wayfinder.cache import digest, recall, remember
from wayfinder.errors import WayfinderError
from wayfinder.folders import own_lean_folder
from wayfinder.runtime.project import elan
from wayfinder.runtime.project.git import outside_hook

VERSION = "4.33.0"  # the Lean that Wayfinder is tested with, and installs where there is none
PINNED = f"leanprover/lean4:v{VERSION}"
EXECUTABLE = ".exe" if os.name == "nt" else ""
GET_LEAN = "Install elan (https://github.com/leanprover/elan), which fetches the Lean that each project names."


class NoLean(WayfinderError):
    """There is no Lean here, or none of the version asked for."""


@dataclass(frozen=True)
class Toolchain:
    root: Path  # what `lean --print-prefix` prints
    version: str
    githash: str

    def program(self, name: str) -> Path:
        return self.root / "bin" / (name + EXECUTABLE)

    def mathlib_remedy(self, root: Path) -> str:
        """How to get Mathlib compiled in a project. Its cache is keyed by the commit of the official build of Lean."""
        if (self.root / "conda-meta").is_dir():
            return (
                f"Mathlib's cache does not fit conda-forge's Lean. {GET_LEAN}\nThen run `lake exe cache get` in {root}"
            )
        return f"Run `lake exe cache get` in {root}"

    def environment(self, search_path: tuple[Path, ...] = ()) -> dict[str, str]:
        """The environment for a process of this toolchain that imports from `search_path`."""
        environment = {
            **outside_hook(),
            "PATH": os.pathsep.join([str(self.root / "bin"), os.environ.get("PATH", "")]),
            "LEAN_SYSROOT": str(self.root),
            "LEAN_PATH": os.pathsep.join(map(str, search_path)),
        }
        if not search_path:
            del environment["LEAN_PATH"]  # An empty one would mean the current folder.
        return environment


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


def find_toolchain(folder: Path | None = None, offline: bool = True, wanted: str | None = None) -> Toolchain:
    """The Lean that `lean` means in `folder`: the one on PATH, else elan's, else the one that Wayfinder installed.

    `wanted` is the text of a `lean-toolchain` file. A Lean of another version is passed over.
    """
    folder = folder or Path.cwd()
    others = []
    for lean in _programs():
        root = lean.resolve().parent.parent
        if not _core(root).exists():
            if shutil.which("elan", path=lean.parent):
                return _describe(_elan_root(lean, folder, offline, wanted))
            root = Path(_output([lean, "--print-prefix"], folder))
        toolchain = _describe(root)
        if _suits(toolchain, wanted):
            return toolchain
        others.append(toolchain)
    own = f"Or run `wayfinder doctor --install-lean` for Lean {VERSION}."
    if not others:
        raise NoLean("Lean is not installed: there is no `lean` on PATH.", f"{GET_LEAN}\n{own}")
    raise NoLean(
        f"The project in {folder} needs {wanted}, but the Lean in {others[0].root} is {others[0].version}.",
        f"{GET_LEAN}\nOr set ELAN_TOOLCHAIN=leanprover/lean4:v{others[0].version} to use this one all the same.",
    )


def _programs() -> Iterator[Path]:
    own = [] if own_lean_folder().with_suffix(".unfinished").exists() else [own_lean_folder() / "bin"]
    for path in (None, elan.home() / "bin", *own):
        if lean := shutil.which("lean", path=path):
            yield Path(lean).absolute()


def _core(root: Path) -> Path:
    return root / "lib" / "lean" / "Init.olean"


def _suits(toolchain: Toolchain, wanted: str | None) -> bool:
    """A channel or a local name, such as `stable`, says nothing that a version could contradict."""
    release = re.fullmatch(r"(?:.*:)?v?(\d+\.\d+.*|nightly-\d.*)", wanted or "")
    return not release or toolchain.version == release[1] or toolchain.version.endswith(f"-{release[1]}")


def _elan_root(lean: Path, folder: Path, offline: bool, wanted: str | None) -> Path:
    """Elan's `lean` downloads what it lacks, and looks up channels, so it is run only online and in need."""
    # Where a `lean-toolchain` file applies, elan weighs it against the user's overrides itself.
    choice = {"ELAN_TOOLCHAIN": wanted} if wanted and not (folder / "lean-toolchain").exists() else {}
    name, root = elan.active_toolchain(lean.parent, folder, {**os.environ, **choice})
    if root and _core(root).exists():
        return root.resolve()
    if offline:
        name = name or wanted or PINNED
        raise NoLean(f"The toolchain {name} is not installed.", f"Run `elan toolchain install {name}` while online.")
    return Path(_output([lean, "--print-prefix"], folder, choice))


def _describe(root: Path) -> Toolchain:
    """Starts Lean only the first time that it sees an installation."""
    lean = shutil.which("lean", path=root / "bin")
    if not lean or not _core(root).exists():
        raise NoLean(f"{root} is not a whole installation of Lean 4.", GET_LEAN)
    key = digest(str(root), [(stat.st_size, stat.st_mtime_ns) for stat in (Path(lean).stat(), _core(root).stat())])
    if not (banner := recall("toolchains", key)):
        remember("toolchains", key, banner := _output([lean, "--version"], root))
    version, githash = re.search(r"version ([^\s,]+)", banner), re.search(r"commit (\w+)", banner)
    if not version:
        raise NoLean(f"{lean} does not say which version of Lean it is.", GET_LEAN)
    return Toolchain(root, version[1], githash[1] if githash else "")


def _output(command: Sequence[str | Path], folder: Path, variables: Mapping[str, str] | None = None) -> str:
    environment = {**os.environ, **(variables or {})}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode:
        starved = re.search("create thread|map segment|out of memory|bad_alloc", done.stderr)
        remedy = (
            "Lean reserves up to 12 GB of address space: lift any `ulimit -v`, or free memory." if starved else None
        )
        raise NoLean(f"`{' '.join(map(str, command))}` failed: {done.stderr.strip()}", remedy)
    return done.stdout.strip()
