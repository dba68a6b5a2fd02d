"""Picks the backend for a file."""

import functools
import sys

from wayfinder.cache import digest, recall, remember
from wayfinder.runtime.lean.backend import Backend
from wayfinder.runtime.lean.programs import SOURCES, BuildError
from wayfinder.runtime.lean.worker import Worker
from wayfinder.runtime.project.toolchain import LeanFile, Toolchain
from wayfinder.settings import Settings

FAILED = "failed-builds"


def open_backend(file: LeanFile, settings: Settings) -> Backend:
    if settings.backend == "pantograph":
        from wayfinder.runtime.lean.pantograph import Pantograph

        return Pantograph(file, settings)
    if settings.backend != "server" and (worker := _worker(file, settings)):
        return worker
    from wayfinder.runtime.lean.server import Server

    return Server(file, settings)


def _worker(file: LeanFile, settings: Settings) -> Worker | None:
    """A build that failed is tried again when Lean or the worker changes, or when it is asked for."""
    sources = [source.read_bytes() for source in sorted(SOURCES.glob("*.lean"))]
    key = digest(file.toolchain, sources)
    failed_before = recall(FAILED, key)
    if settings.backend == "worker" or not failed_before:
        try:
            worker = Worker(file, settings)
        except BuildError:
            if settings.backend == "worker":
                raise
            remember(FAILED, key, True)
        else:
            if failed_before:
                remember(FAILED, key, False)
            return worker
    _announce(file.toolchain)
    return None


@functools.cache
def _announce(toolchain: Toolchain) -> None:
    print(
        f"The worker does not compile with Lean {toolchain.version}, so the slower language server is used"
        " (`--backend worker` shows why).",
        file=sys.stderr,
    )
