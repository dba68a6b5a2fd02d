"""Compiles the Lean programs in `lean/` into the user's cache, once for each toolchain."""

import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path

from wayfinder.cache import digest, lock
from wayfinder.errors import WayfinderError
from wayfinder.folders import cache_folder
from wayfinder.runtime.project.toolchain import Toolchain

SOURCES = Path(__file__).with_name("source")
# Linking to the toolchain's shared libraries takes a second; its static ones take half a minute and 150 MB.
LIBRARIES = ("leanshared", "leanshared_1", "leanshared_2", "Init_shared")
CHECKSUM = "checksum"


class BuildError(WayfinderError):
    """One of our Lean programs does not compile with this toolchain."""


def build(toolchain: Toolchain, main: str) -> Path:
    """The executable whose `main` is in the module of that name. Run it in `toolchain.environment()`."""
    name = main + (".exe" if os.name == "nt" else "")

    def link(folder: Path) -> None:
        print(f"Compiling the {main.lower()} program for Lean {toolchain.version}; this is done once.", file=sys.stderr)
        objects = [_compile(toolchain, module) / "module.o" for module in _closure(main)]
        shared = toolchain.root / "lib" / "lean"
        libraries = [f"-l{library}" for library in LIBRARIES if any(toolchain.root.glob(f"lib/lean/lib{library}.*"))]
        rpath = [] if os.name == "nt" else ["-Xlinker", "-rpath", "-Xlinker", shared]
        _run(toolchain, "leanc", ["-leanshared", *objects, "-o", folder / name, *libraries, *rpath])

    return _cached(toolchain, main, "program", link) / name


def _compile(toolchain: Toolchain, module: str) -> Path:
    def make(folder: Path) -> None:
        imports = tuple(_compile(toolchain, other) for other in _closure(module)[:-1])
        outputs = ["-o", folder / f"{module}.olean", "-c", folder / "module.c"]
        _run(toolchain, "lean", [*outputs, "-R", SOURCES, SOURCES / f"{module}.lean"], imports)
        _run(toolchain, "leanc", ["-c", "-O1", folder / "module.c", "-o", folder / "module.o"])
        (folder / "module.c").unlink()

    return _cached(toolchain, module, "module", make)


def _source(module: str) -> str:
    return _read(SOURCES / f"{module}.lean")


@cache
def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def _closure(module: str) -> list[str]:
    """Our modules that `module` needs, each after its imports, and `module` last."""
    ours = [name for name in re.findall(r"^import (\w+)$", _source(module), re.M) if name != "Lean"]
    return list(dict.fromkeys([*(needed for name in ours for needed in _closure(name)), module]))


def _cached(toolchain: Toolchain, module: str, kind: str, make: Callable[[Path], None]) -> Path:
    """The folder that `make` fills, keyed by the toolchain, the machine and the sources. It appears whole."""
    key = digest(toolchain, platform.system(), platform.machine(), [_source(name) for name in _closure(module)])
    folder = cache_folder("programs") / f"{module}-{kind}-{key[:16]}"
    if not _is_whole(folder):
        with lock(folder), tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            if not _is_whole(folder):
                (made := Path(scratch, "made")).mkdir()
                make(made)
                (made / CHECKSUM).write_bytes(_checksum(made))
                shutil.rmtree(folder, ignore_errors=True)
                made.rename(folder)
    return folder


def _is_whole(folder: Path) -> bool:
    try:
        return (folder / CHECKSUM).read_bytes() == _checksum(folder)
    except OSError:
        return False


def _checksum(folder: Path) -> bytes:
    """Of the names, contents and permission to run: a cache that was copied or restored can lose any of them."""
    files = sorted(path for path in folder.iterdir() if path.name != CHECKSUM)
    return digest([(path.name, os.access(path, os.X_OK), zlib.crc32(path.read_bytes())) for path in files]).encode()


def _run(toolchain: Toolchain, program: str, arguments: list[object], search_path: tuple[Path, ...] = ()) -> None:
    command = [str(part) for part in (toolchain.program(program), *arguments)]
    done = subprocess.run(command, env=toolchain.environment(search_path), capture_output=True, encoding="utf-8")
    if done.returncode:
        raise BuildError(
            f"Wayfinder's Lean code does not compile with Lean {toolchain.version}:\n{done.stdout}{done.stderr}",
            "`wayfinder prove --backend server` needs nothing compiled.",
        )
