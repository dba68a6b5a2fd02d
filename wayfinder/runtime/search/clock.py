"""The time that a hole is charged for."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event

from wayfinder.runtime.lean.backend import Backend


class Clock:
    """Loading is free: the model, the network, and the file again after Lean died."""

    def __init__(self, backend: Backend, seconds: float, cancelled: Event, lanes: int = 1) -> None:
        self.limit = seconds
        self.lanes = lanes  # cores that the hole may use
        self._backend, self.cancelled = backend, cancelled
        self._start = time.monotonic() - backend.reloading

    @property
    def spent(self) -> float:
        return time.monotonic() - self._backend.reloading - self._start

    @property
    def left(self) -> float:
        return 0.0 if self.cancelled.is_set() else self.limit - self.spent

    @contextmanager
    def stopped(self) -> Iterator[None]:
        before = self.spent
        yield
        self._start += self.spent - before
