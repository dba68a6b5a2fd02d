"""Runs picklable jobs side by side. An executor runs one at a time, and keeps its state between them."""

import os
import pickle
import platform
import queue
import signal
import subprocess
import sys
import threading
import traceback
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Protocol, TypeVar

import psutil

from wayfinder.errors import WayfinderError

Item = TypeVar("Item")
Value = TypeVar("Value")

JOB_MEMORY = 1500 * 2**20  # what one job and its Lean are expected to take, besides the files that they share


class JobLost(WayfinderError):
    """The process that ran a job died, and so did the one that tried it again."""


class ExecutorClosed(Exception):
    """The executor was closed before its job ended."""


class Executor(Protocol):
    def call(self, function: Callable[..., Value], *arguments: Any) -> Value:
        """Runs a module-level function, and returns what it returns or raises what it raises."""

    def close(self) -> None:
        """Ends its processes. If another thread calls it, a `call` under way raises `ExecutorClosed`."""


class InlineExecutor:
    """This process: nothing to start, but nothing that another thread can stop."""

    def call(self, function: Callable[..., Value], *arguments: Any) -> Value:
        return function(*arguments)

    def close(self) -> None:
        pass


class ProcessExecutor:
    """A Python process, started by the first call and replaced if it dies. It ends with this one, however that ends."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._closed = False
        self._lock = threading.Lock()

    def call(self, function: Callable[..., Value], *arguments: Any) -> Value:
        request = pickle.dumps(pickle.dumps((function, arguments)))
        for _ in range(2):
            process = self._start()
            assert process.stdin and process.stdout
            try:
                process.stdin.write(request)
                process.stdin.flush()
                error, value = pickle.load(process.stdout)
            except (OSError, EOFError, ValueError, pickle.UnpicklingError):
                self._stop()
                continue
            if error:
                raise error
            return value
        if self._closed:
            raise ExecutorClosed
        raise JobLost(
            f"A job's process died twice (exit status {process.returncode}).",
            "If memory ran out, lower --jobs.",
        )

    def close(self) -> None:
        self._closed = True
        self._stop()

    def _start(self) -> "subprocess.Popen[bytes]":
        with self._lock:
            if self._closed:
                raise ExecutorClosed
            # Not `multiprocessing`, which would run the caller's main script again. Its own session keeps the
            # terminal's Ctrl-C from it, and lets us find its children after it has died.
            self._process = self._process or subprocess.Popen(
                [sys.executable, "-P", "-c", f"from {__name__} import serve; serve()"],
                env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)},
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                start_new_session=True,
            )
            return self._process

    def _stop(self) -> None:
        with self._lock:
            process, self._process = self._process, None
            if process:
                kill_children(process.pid)
                if hasattr(os, "killpg"):
                    with suppress(OSError):
                        os.killpg(process.pid, signal.SIGKILL)
                with suppress(OSError), process:
                    process.kill()


def kill_children(pid: int) -> None:
    """Kills all that the process started, directly or not."""
    with suppress(psutil.Error):
        for child in psutil.Process(pid).children(recursive=True):
            with suppress(psutil.Error):
                child.kill()


def serve() -> None:
    """The main function of a `ProcessExecutor`'s process."""
    signal.signal(signal.SIGINT, lambda *_: None)
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)  # What a job prints must not be read as a reply.
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def listen() -> None:
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                inbox.put(pickle.load(requests))
        kill_children(os.getpid())
        os._exit(0)

    threading.Thread(target=listen, daemon=True).start()
    while True:
        try:
            function, arguments = pickle.loads(inbox.get())
            reply = pickle.dumps((None, function(*arguments)))
        except Exception as error:
            error.add_note(traceback.format_exc())
            reply = pickle.dumps((error, None))
        with suppress(OSError):
            replies.write(reply)
            replies.flush()


def default_jobs() -> int:
    """As many jobs as the cores and the free memory allow."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(cores, psutil.virtual_memory().available // JOB_MEMORY))


def run_as_if_in(
    folder: Path, variables: Mapping[str, str | None], function: Callable[..., Value], *arguments: Any
) -> Value:
    """Gives an executor on another machine its caller's folder and variables, then runs the job."""
    if not folder.is_dir():
        raise WayfinderError(f"{platform.node()} has no {folder}.", "Put the project at the same path on each machine.")
    os.chdir(folder)
    for name, value in variables.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
    return function(*arguments)


def open_executors(jobs: int | None, own: bool = False, cluster: str | None = None) -> list[Executor]:
    """They cost nothing until they are called. With `own`, the first is this process, unless they are a cluster's."""
    if cluster:
        from wayfinder.runtime.run.cluster import cluster_executors

        return cluster_executors(cluster, jobs)
    return [InlineExecutor() if own and index == 0 else ProcessExecutor() for index in range(jobs or default_jobs())]


@contextmanager
def closing_executors(executors: Sequence[Executor]) -> Iterator[Sequence[Executor]]:
    try:
        yield executors
    finally:
        for executor in executors:
            executor.close()


def run_jobs(
    function: Callable[[Item], Value], items: Iterable[Item], jobs: int | None = None, cluster: str | None = None
) -> Iterator[tuple[Item, Value | WayfinderError]]:
    """Yields each item with `function(item)`, or with the `WayfinderError` that it met, as they finish.

    Any other exception ends the run, as does leaving the loop, and leaves no process.
    """
    waiting = deque(items)
    count = len(waiting)
    finished: queue.SimpleQueue[tuple[Item, Any]] = queue.SimpleQueue()

    def work(executor: Executor) -> None:
        with suppress(IndexError):  # nothing is waiting
            while True:
                item = waiting.popleft()
                try:
                    finished.put((item, executor.call(function, item)))
                except ExecutorClosed:
                    return
                except Exception as error:
                    finished.put((item, error))

    with closing_executors(open_executors(jobs, cluster=cluster)) as executors:
        for executor in executors:
            threading.Thread(target=work, args=(executor,), daemon=True).start()
        for _ in range(count):
            item, value = finished.get()
            if isinstance(value, Exception) and not isinstance(value, WayfinderError):
                raise value
            yield item, value
