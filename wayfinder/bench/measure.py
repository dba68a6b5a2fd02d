"""Time and memory of a whole command, its children included."""

import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Event, Thread

import psutil

from wayfinder.errors import WayfinderError

WAYFINDER = (sys.executable, "-m", "wayfinder")
SAMPLE_EVERY = 0.1  # seconds; a look at the process tree costs a few milliseconds
MEGABYTE = 1e6


@dataclass(frozen=True)
class Usage:
    seconds: float
    python_mb: float  # peak resident memory of the largest Python process
    lean_mb: float  # the same for all other processes; it counts the mapped `.olean` files


def measure(command: Sequence[object], folder: Path, exits: Sequence[int] = (0,), given: str = "") -> Usage:
    """Runs `command` in `folder`, with `given` as its input. A failure's time means nothing, so it is an error."""
    peaks, finished = {True: 0, False: 0}, Event()
    words = [str(word) for word in command]
    with tempfile.TemporaryFile("w+", encoding="utf-8", errors="replace") as output:
        start = time.perf_counter()
        with subprocess.Popen(words, cwd=folder, stdin=subprocess.PIPE, stdout=output, stderr=output) as process:
            watcher = Thread(target=_watch, args=(process.pid, peaks, finished), daemon=True)
            watcher.start()
            process.communicate(given.encode())
            seconds = time.perf_counter() - start
            finished.set()
            watcher.join()
        output.seek(0)
        said = output.read()
    if process.returncode not in exits or "Traceback" in said:  # Python's crash has the status of an open hole.
        raise WayfinderError(f"`{' '.join(words)[:200]}` ended with status {process.returncode}:\n{said[-2000:]}")
    return Usage(seconds, peaks[True] / MEGABYTE, peaks[False] / MEGABYTE)


def _watch(pid: int, peaks: dict[bool, int], finished: Event) -> None:
    while not finished.wait(SAMPLE_EVERY):
        with suppress(psutil.Error):  # a process may end at any moment
            root = psutil.Process(pid)
            for process in (root, *root.children(recursive=True)):
                is_python = process.name().lower().startswith("python")
                peaks[is_python] = max(peaks[is_python], process.memory_info().rss)
