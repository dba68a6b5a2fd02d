"""Runs a server's requests one at a time on a thread of their own, so that the server can hear of a cancellation."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Generic, TypeVar

Value = TypeVar("Value")

STOP_EVERY = 0.02  # seconds


class Call(Generic[Value]):
    """`work` always runs, and is given its call. It looks at `cancelled`, and sets `stop` to what ends a long step."""

    def __init__(self, thread: ThreadPoolExecutor, work: Callable[["Call[Value]"], Value]) -> None:
        self.cancelled = threading.Event()
        self.stop: Callable[[], None] | None = None
        self._stopping = threading.Lock()
        self.future: Future[Value] = thread.submit(self._run, work)

    def cancel(self) -> None:
        """Returns at once. It never touches another call."""
        if not (self.cancelled.is_set() or self.future.done()):
            self.cancelled.set()
            threading.Thread(target=self._stop_until_done, daemon=True).start()

    def _run(self, work: Callable[["Call[Value]"], Value]) -> Value:
        try:
            return work(self)
        finally:
            with self._stopping:
                self.stop = None

    def _stop_until_done(self) -> None:
        """Once is not enough: a run does not hear of a cancellation that came just before it began."""
        while not self.future.done():
            with self._stopping:
                if self.stop:
                    self.stop()
            wait([self.future], STOP_EVERY)
