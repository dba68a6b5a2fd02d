"""A child process that is spoken to over pipes, under a clock and a memory limit."""

import contextlib
import ctypes
import itertools
import os
import queue
import signal
import subprocess
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any

import psutil

WATCH_EVERY = 0.1  # seconds between looks at the memory in use
LIST_EVERY = 10  # looks between listings of its children, which read the whole process table


def cores() -> int:
    """How many this process may use."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def private_bytes(process: psutil.Process) -> int:
    """Resident memory without the mapped `.olean` files, which for Mathlib come to gigabytes."""
    memory: Any = process.memory_info()
    if hasattr(memory, "shared"):  # Linux
        return int(memory.rss - memory.shared)
    if hasattr(memory, "private"):  # Windows, where this counts what is paged out too
        return int(min(memory.rss, memory.private))
    return _footprint(process.pid) or int(memory.rss)


def _footprint(pid: int) -> int | None:
    """What macOS charges to a process. psutil has no such figure that needs no privilege."""
    usage = (ctypes.c_uint64 * 12)()  # `rusage_info_v0` of <sys/resource.h>
    if sys.platform == "darwin" and ctypes.CDLL(None).proc_pid_rusage(pid, 0, usage) == 0:
        return int(usage[9])  # `ri_phys_footprint`
    return None


class ProcessDied(Exception):
    """The process is gone, and the message says why. `status` is its exit code, or None if we killed it."""

    def __init__(self, reason: str, status: int | None = None) -> None:
        super().__init__(reason)
        self.status = status


class Process:
    """`read` takes one message from the child's output, and gives an empty one at its end."""

    def __init__(
        self,
        command: Sequence[str | Path],
        folder: Path,
        environment: Mapping[str, str],
        megabytes: int,
        read: Callable[[IO[bytes]], bytes] = lambda stream: stream.readline(),
    ) -> None:
        pipe = subprocess.PIPE
        self._child = psutil.Popen(command, cwd=folder, env=environment, stdin=pipe, stdout=pipe, stderr=pipe)
        self._megabytes = megabytes
        self._watched = time.monotonic()
        self._looks = itertools.count(1)
        self._measured: list[psutil.Process] = [self._child]
        self._messages: queue.SimpleQueue[bytes] = queue.SimpleQueue()
        self._complaints: deque[bytes] = deque(maxlen=5)
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()
        threading.Thread(target=self._pump, args=(read,), daemon=True).start()

    def send(self, data: bytes) -> None:
        try:
            self._child.stdin.write(data)
            self._child.stdin.flush()
        except (OSError, ValueError):
            raise self._death() from None

    def receive(self, deadline: float) -> bytes:
        """The next message. The process is killed if none comes by `deadline`, a `time.monotonic` reading."""
        while True:
            now = time.monotonic()
            if now - self._watched >= WATCH_EVERY:
                self._watched = now
                if self._megabytes_used() > self._megabytes:
                    raise self._killed(f"Lean outgrew its memory limit of {self._megabytes} MB (--memory raises it)")
            try:
                message = self._messages.get(timeout=max(0, min(WATCH_EVERY, deadline - now)))
            except queue.Empty:
                if time.monotonic() >= deadline:
                    raise self._killed("Lean did not answer in time") from None
                continue
            if not message:
                raise self._death()
            return message

    def close_input(self) -> None:
        with contextlib.suppress(OSError):
            self._child.stdin.close()

    def cpu_seconds(self) -> float:
        with contextlib.suppress(psutil.Error):
            return sum(self._child.cpu_times()[:2])
        return 0.0

    def kill(self) -> None:
        for process in self._family():
            with contextlib.suppress(psutil.Error):
                process.kill()
        self._child.wait()
        self.close_input()

    def _pump(self, read: Callable[[IO[bytes]], bytes]) -> None:
        with self._child.stdout as stream:
            while message := read(stream):
                self._messages.put(message)
        self._messages.put(b"")

    def _listen(self) -> None:
        with self._child.stderr as stream:
            for line in stream:
                self._complaints.append(line)

    def _family(self) -> list[psutil.Process]:
        try:
            return [*self._child.children(recursive=True), self._child]
        except psutil.Error:
            return []

    def _megabytes_used(self) -> float:
        if next(self._looks) % LIST_EVERY == 0:
            self._measured = self._family()
        total = 0
        for process in self._measured:
            with contextlib.suppress(psutil.Error):
                total += private_bytes(process)
        return total / 2**20

    def _killed(self, reason: str) -> ProcessDied:
        self.kill()
        return ProcessDied(reason)

    def _death(self) -> ProcessDied:
        with contextlib.suppress(psutil.TimeoutExpired):
            self._child.wait(5)
        self.kill()
        self._listener.join(1)
        code = int(self._child.returncode or 0)
        how = f"was stopped by a signal ({signal.strsignal(-code)})" if code < 0 else f"ended with status {code}"
        said = b"".join(self._complaints).decode(errors="replace").strip()
        return ProcessDied(f"Lean {how}: {said}" if said else f"Lean {how}, perhaps for lack of memory", code)
