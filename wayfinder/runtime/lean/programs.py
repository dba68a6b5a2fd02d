"""Compiles the Lean programs in `source/` into the user's cache, once for each toolchain."""

import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from functools import cache
from graphlib import TopologicalSorter
from pathlib import Path

from wayfinder.cache import digest, lock
from wayfinder.errors import WayfinderError
from wayfinder.folders import cache_folder
from wayfinder.runtime.lean.process import cores
from wayfinder.runtime.project.toolchain import EXECUTABLE, Toolchain

SOURCES = Path(__file__).with_name("source")
# Linking to the toolchain's shared libraries takes a second; its static ones take half a minute and 150 MB.
LIBRARIES = ("Init_shared", "leanshared_2", "leanshared_1", "leanshared")
QUICKLY = ("-Dlinter.all=false", "-DElab.async=false")  # Modules run side by side, so threads in one only cost.
CHECKSUM = "checksum"
MOST_AT_ONCE = 6  # compilers; the imports seldom leave more to do
REPORT_EVERY = 3.0  # seconds
# `Compat.lean` reads WAYFINDER_LAUNCHER, and takes the launcher's folder off the search path again.
SHELL_LAUNCHER = """\
#!/bin/sh
export WAYFINDER_LAUNCHER="$0" LEAN_PATH="${0%/*}${LEAN_PATH:+:$LEAN_PATH}"
exec "$LEAN_SYSROOT/bin/lean" --run "${0%/*}/Start.lean" "$@"
"""
WINDOWS_LAUNCHER = """\
@echo off
set "WAYFINDER_LAUNCHER=%~f0"
for %%F in ("%~dp0.") do set "WAYFINDER_OURS=%%~fF"
if defined LEAN_PATH (set "LEAN_PATH=%WAYFINDER_OURS%;%LEAN_PATH%") else set "LEAN_PATH=%WAYFINDER_OURS%"
"%LEAN_SYSROOT%\\bin\\lean.exe" --run "%~dp0Start.lean" %*
"""
LAUNCHER, LAUNCHER_TEXT = ("start.cmd", WINDOWS_LAUNCHER) if os.name == "nt" else ("start.sh", SHELL_LAUNCHER)


class BuildError(WayfinderError):
    """One of our Lean programs does not compile with this toolchain."""


class LinkError(Exception):
    """Lean accepts the program, but no executable that starts can be made of it."""


def build(toolchain: Toolchain, main: str) -> Path:
    """The program whose `main` is in the module of that name. Run it in `toolchain.environment()`.

    It is an executable if one can be made, and else a script that starts Lean's interpreter.
    """
    name = main + EXECUTABLE
    # Linking is tried again when the C compiler changes.
    interpreted = f"interpreted-{digest(os.environ.get('LEAN_CC'), shutil.which('cc'), LAUNCHER_TEXT)[:8]}"
    if not _is_whole(_folder(toolchain, main, interpreted)) or _is_whole(_folder(toolchain, main, "program")):
        try:
            return _cached(toolchain, main, "program", lambda folder: _link(toolchain, main, folder / name)) / name
        except LinkError as error:
            said = "\n".join(str(error).strip().splitlines()[-3:])
            print(
                f"The {main.lower()} program cannot be linked, so Lean's interpreter runs it: {said}", file=sys.stderr
            )
    return _cached(toolchain, main, interpreted, lambda folder: _write_launcher(toolchain, main, folder)) / LAUNCHER


def _link(toolchain: Toolchain, main: str, program: Path) -> None:
    heading = f"Compiling the {main.lower()} program for Lean {toolchain.version}"
    print(f"{heading}; this is done once.", file=sys.stderr)
    modules, reported = _closure(main), time.monotonic()
    for done, _ in enumerate(_compile_all(toolchain, modules), 1):
        if time.monotonic() - reported >= REPORT_EVERY:
            reported = time.monotonic()
            print(f"{heading}: {done / (2 * len(modules) + 1):.0%}", file=sys.stderr)
    objects = [_object(toolchain, module) / "module.o" for module in modules]
    shared = toolchain.root / "lib" / "lean"
    libraries = [f"-l{library}" for library in LIBRARIES if any(shared.glob(f"lib{library}.*"))]
    rpath = [] if os.name == "nt" else ["-Xlinker", "-rpath", "-Xlinker", shared]
    _native(toolchain, [toolchain.program("leanc"), "-leanshared", *objects, "-o", program, *libraries, *rpath])
    # With no input each program ends at once, some with status 1. A missing library or symbol gives another status.
    _native(toolchain, [program], accepted=(0, 1))


def _compile_all(toolchain: Toolchain, modules: list[str]) -> Iterator[None]:
    """Runs Lean and then the C compiler on each module, on all cores. Yields after each run."""
    order = TopologicalSorter({module: _imports(module) for module in modules})
    order.prepare()
    running: dict[Future[Path], str | None] = {}  # with the module, if its importers wait for this
    elaborated: list[str] = []
    width, failure = min(cores(), MOST_AT_ONCE), None
    with ThreadPoolExecutor(width) as pool:
        ready = [*order.get_ready()]
        while ready or elaborated or running:
            # Nothing waits for the C compiler, so it gets the cores that Lean leaves.
            while len(running) < width and (ready or elaborated):
                if ready:
                    first = ready.pop(0)
                    running[pool.submit(_module, toolchain, first)] = first
                else:
                    running[pool.submit(_object, toolchain, elaborated.pop())] = None
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                module = running.pop(future)
                try:
                    future.result()
                except LinkError as error:  # The interpreter still needs the other modules.
                    failure = error
                if module:
                    order.done(module)
                    ready += order.get_ready()
                    elaborated.append(module)
                yield
            if failure:
                elaborated.clear()
    if failure:
        raise failure


def _module(toolchain: Toolchain, module: str) -> Path:
    def make(folder: Path) -> None:
        imports = tuple(_module(toolchain, other) for other in _closure(module)[:-1])
        outputs = ["-o", folder / f"{module}.olean", "-c", folder / "module.c"]
        command = [toolchain.program("lean"), *QUICKLY, *outputs, "-R", SOURCES, SOURCES / f"{module}.lean"]
        if (done := _run(toolchain, command, imports)).returncode:
            raise BuildError(
                f"Wayfinder's Lean code does not compile with Lean {toolchain.version}:\n{done.stdout}",
                "`wayfinder prove --backend server` needs nothing compiled.",
            )

    return _cached(toolchain, module, "elaborated", make)


def _object(toolchain: Toolchain, module: str) -> Path:
    def make(folder: Path) -> None:
        source = _module(toolchain, module) / "module.c"
        _native(toolchain, [toolchain.program("leanc"), "-c", "-Og", "-DNDEBUG", source, "-o", folder / "module.o"])

    return _cached(toolchain, module, "object", make)


def _write_launcher(toolchain: Toolchain, main: str, folder: Path) -> None:
    for module in _closure(main):
        shutil.copy(_module(toolchain, module) / f"{module}.olean", folder)
    (folder / "Start.lean").write_text(f"import {main}\n", encoding="utf-8")
    (folder / LAUNCHER).write_text(LAUNCHER_TEXT, encoding="utf-8")
    (folder / LAUNCHER).chmod(0o755)


def _source(module: str) -> str:
    return _read(SOURCES / f"{module}.lean")


@cache
def _read(path: Path) -> str:
    return path.read_text(encoding="utf-8")


def _imports(module: str) -> list[str]:
    """Those of our modules that it imports itself."""
    return [name for name in re.findall(r"^import (\w+)$", _source(module), re.M) if name not in ("Lean", "Std")]


def _closure(module: str) -> list[str]:
    """Our modules that `module` needs, each after its imports, and `module` last."""
    found: dict[str, None] = {}

    def add(name: str) -> None:
        for needed in _imports(name):
            if needed not in found:
                add(needed)
        found[name] = None

    add(module)
    return list(found)


def _folder(toolchain: Toolchain, module: str, kind: str) -> Path:
    key = digest(toolchain, platform.system(), platform.machine(), [_source(name) for name in _closure(module)])
    return cache_folder("programs") / f"{module}-{kind}-{key[:16]}"


def _cached(toolchain: Toolchain, module: str, kind: str, make: Callable[[Path], None]) -> Path:
    """The folder that `make` fills, keyed by the toolchain, the machine and the sources. It appears whole."""
    folder = _folder(toolchain, module, kind)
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


def _native(toolchain: Toolchain, command: list[object], accepted: tuple[int, ...] = (0,)) -> None:
    try:
        done = _run(toolchain, command)
    except OSError as error:
        raise LinkError(str(error)) from error
    if done.returncode not in accepted:
        raise LinkError(done.stdout or f"{command[0]} ended with status {done.returncode}")


def _run(
    toolchain: Toolchain, command: list[object], search_path: tuple[Path, ...] = ()
) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [str(part) for part in command],
        env=toolchain.environment(search_path),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
    )
