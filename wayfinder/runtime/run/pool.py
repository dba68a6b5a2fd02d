"""Opens as many executors as a run may have, here or on a cluster, and shares jobs between them."""

import queue
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

import psutil

from wayfinder.errors import WayfinderError
from wayfinder.runtime.lean.process import cores
from wayfinder.runtime.run.executors import Executor, ExecutorClosed, InlineExecutor, ProcessExecutor, Value

Item = TypeVar("Item")

JOB_MEMORY = 1500 * 2**20  # what one job and its Lean are expected to take, besides the files that they share


def default_jobs() -> int:
    """As many jobs as the cores and the free memory allow."""
    return max(1, min(cores(), psutil.virtual_memory().available // JOB_MEMORY))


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
