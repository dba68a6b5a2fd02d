"""Runs `lean/Index.lean` over compiled modules."""

import json
import math
import time
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from wayfinder.proofnet.anchors import Record
from wayfinder.runtime.lean import programs
from wayfinder.runtime.lean.process import Process, ProcessDied
from wayfinder.runtime.project.files import find_module, project_toolchain, search_folders
from wayfinder.runtime.project.toolchain import LeanFile, Toolchain

# Lean's own metaprograms: 150,000 declarations that proofs do not cite.
UNINDEXED = ("Lean", "Lake")
MEGABYTES = 8192
USUAL_IMPORT, SLOWEST_IMPORT = 2.0, 90.0  # seconds


@dataclass(frozen=True)
class Folders:
    """Where a project's modules are."""

    toolchain: Toolchain
    compiled: tuple[Path, ...] = ()  # the toolchain's aside
    sources: tuple[Path, ...] = ()
    artifacts: Mapping[str, Any] = field(default_factory=dict)  # files that Lake keeps elsewhere, by module

    @classmethod
    def of(cls, file: LeanFile) -> "Folders":
        return cls(file.toolchain, file.search_path, file.source_path, file.setup.get("importArts", {}))

    @classmethod
    def of_project(cls, folder: Path, offline: bool) -> "Folders":
        toolchain = project_toolchain(folder, offline)
        return cls(toolchain, *search_folders(folder, toolchain, offline))

    @property
    def builtin(self) -> Path:
        return self.toolchain.root / "lib" / "lean"

    def modules(self) -> list[str]:
        """All that are compiled, the project's first."""
        return [*dict.fromkeys(module for root in (*self.compiled, self.builtin) for module in modules_in(root))]

    def is_builtin(self, module: str) -> bool:
        return find_module(module, [self.builtin], ".olean") is not None

    def source(self, module: str) -> Path | None:
        return find_module(module, (*self.sources, self.toolchain.root / "src" / "lean"))

    def files(self, module: str) -> list[Path]:
        """The parts of a compiled module, outside the toolchain; none if it is not there."""
        if listed := self.artifacts.get(module):
            paths = listed[0] if isinstance(listed[0], list) else listed  # older Lakes give one flat list
            return [Path(path) for path in paths if ".olean" in Path(path).suffixes]
        if not (main := find_module(module, self.compiled, ".olean")):
            return []
        return [path for part in ("", ".server", ".private") if (path := Path(f"{main}{part}")).exists()]


def is_indexed(module: str) -> bool:
    return module.partition(".")[0] not in UNINDEXED


def modules_in(folder: Path) -> list[str]:
    """The modules that are compiled under a folder."""
    names = (path.relative_to(folder).with_suffix("").parts for path in folder.rglob("*.olean"))
    spelled = (".".join(part if part.isidentifier() else f"«{part}»" for part in parts) for parts in names)
    return sorted(filter(is_indexed, spelled))


def core_modules(folders: Folders) -> list[str]:
    return [module for module in modules_in(folders.builtin) if module.partition(".")[0] in ("Init", "Std")]


def read_modules(
    folders: Folders, modules: Sequence[str], deadline: float = math.inf
) -> Iterator[tuple[str, list[Record]]]:
    """Each module's records in source order. Those that Lean cannot import, or does not reach in time, are left out."""
    if not modules or time.monotonic() >= deadline:
        return
    program = programs.build(folders.toolchain, "Index")
    process = Process([program], Path.cwd(), folders.toolchain.environment(folders.compiled), MEGABYTES)
    requests = [{"module": module, "source": (path := folders.source(module)) and str(path)} for module in modules]
    done = 0
    try:
        process.send(json.dumps({"requests": requests, "artifacts": folders.artifacts}).encode() + b"\n")
        # On a cold disk the import alone can outlast the deadline, and then no run would ever index anything.
        started = time.monotonic()
        reply = process.receive(max(deadline, started + SLOWEST_IMPORT))
        deadline += max(0.0, time.monotonic() - started - USUAL_IMPORT)
        while True:
            yield modules[done], sorted(json.loads(reply), key=lambda record: record["line"])
            if (done := done + 1) == len(modules) or time.monotonic() >= deadline:
                break
            reply = process.receive(deadline)
    except ProcessDied:
        # One module is damaged, or two declare the same name, as two with a `main` do.
        if len(left := modules[done:]) > 1 and time.monotonic() < deadline:
            yield from read_modules(folders, left[: len(left) // 2], deadline)
            yield from read_modules(folders, left[len(left) // 2 :], deadline)
    finally:
        process.kill()
