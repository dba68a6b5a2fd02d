"""An executor runs picklable jobs, one at a time, and keeps its state between them."""

import os
import pickle
import platform
import queue
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Protocol, TypeVar

import psutil

from wayfinder.errors import WayfinderError

Value = TypeVar("Value")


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
